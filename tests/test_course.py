"""The course's notebooks, whose answers check themselves, and the README's animation."""

import runpy
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from PIL import Image

COURSE = Path(__file__).parents[1] / "examples" / "course"
each_notebook = pytest.mark.parametrize("path", sorted(COURSE.glob("*.ipynb")), ids=lambda path: path.stem)


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", ())]


@each_notebook
def test_a_notebook_is_stored_without_outputs_and_answers_its_exercises(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    assert len(tagged(notebook, "exercise")) == len(tagged(notebook, "answer")) >= 2
    assert all("assert" in cell.source.lower() for cell in tagged(notebook, "answer"))


@pytest.mark.slow
@each_notebook
def test_a_notebook_runs_and_shows_tables(path):
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook, timeout=1200, resources={"metadata": {"path": COURSE}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("text/html" in output.get("data", {}) for output in outputs)
    # Jupyter goes on after a failure to display something.
    assert [output for output in outputs if output.output_type == "error"] == []


@pytest.mark.slow
def test_the_animation_has_a_picture_for_each_cycle(tmp_path):
    runpy.run_path(str(COURSE / "animation.py"))["main"](tmp_path / "array.gif")
    with Image.open(tmp_path / "array.gif") as made, Image.open(COURSE.parents[1] / "docs/images/array.gif") as stored:
        assert (made.n_frames, made.size) == (32, stored.size)
