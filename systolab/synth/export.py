"""A core as a folder that needs nothing of systolab."""

import json
from collections.abc import Mapping
from pathlib import Path
from string import Template

from systolab import files
from systolab.device import Core
from systolab.synth import sources
from systolab.synth.sources import Source

_TEMPLATES = Path(__file__).with_name("templates")


def write_folder(core: Core, folder: Path, version: str, added: Mapping[str, bytes] = {}) -> list[Path]:
    """Replaces the files of these names, and leaves any others. Returns those that it wrote.

    `added` has further files. A README among them goes in front of the core's.
    """
    own = _contents(core, version)
    contents = {**own, **added, "README.md": added.get("README.md", b"") + own["README.md"]}
    files.check_writable(folder, folder=True)
    for name in contents:
        files.check_writable(folder / name)
    with files.together():
        for name, content in contents.items():
            files.write(folder / name, content)
    return [folder / name for name in contents]


def _contents(core: Core, version: str) -> dict[str, bytes]:
    rtl = sources.configured(core.rtl)
    flags = [f"-D{name}={value}" for name, value in {"SYSTOLAB_DEVICE": core.name, **core.defines}.items()]
    fields = {
        "name": core.name,
        "version": version,
        "top": core.rtl.top,
        "settings": ", ".join(f"{name} = {value}" for name, value in core.rtl.parameters.items())
        or "the values in its source",
        "files": "\n".join(f"      - {_fusesoc_entry(source)}" for source in rtl),
    }
    return {
        **sources.contents(rtl),
        **{f"driver/{name}": path.read_bytes() for name, path in core.driver.items()},
        "driver/compile_flags.txt": "\n".join(["-std=c11", "-ffreestanding", "-I.", *flags, ""]).encode(),
        **{path.name: path.read_bytes() for path in core.documents},
        f"{core.name}.core": _filled("fusesoc.core.txt", fields),
        "README.md": _filled("README.md.txt", fields),
    }


def _fusesoc_entry(source: Source) -> str:
    return json.dumps(str(source.path)) + (": {is_include_file: true}" if source.is_header else "")


def _filled(template: str, fields: dict[str, str]) -> bytes:
    return Template((_TEMPLATES / template).read_text()).substitute(fields).encode()
