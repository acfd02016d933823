"""What `Program.stages` is. The module that renders it is imported late, since it is slow to import."""

from systolab.compiler.stages import Stages


class ShownStages(Stages):
    """The same stages, which a notebook can show."""

    def __init__(self, stages: Stages) -> None:
        super().__init__(stages._snapshots, stages.constants)

    def _repr_html_(self) -> str:
        from systolab.report.notebook import stages_html

        return stages_html(self)
