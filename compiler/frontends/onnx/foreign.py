"""Files that are mistaken for ONNX models: what each is, and what to do with it."""

import zipfile
from pathlib import Path

LFS_POINTER = (
    "is a Git LFS pointer, not the data itself. Run `git lfs pull` in its repository, or download the file itself"
)

_TFLITE = "is a TFLite model, not an ONNX model"
_PYTORCH = (
    "is a PyTorch file, which systolab does not open because loading one can run code. "
    "Load the model in PyTorch and save it as ONNX with `torch.onnx.export`"
)
_PICKLE = "is a Python pickle, which systolab does not open because loading one can run code. Export the model to ONNX"
_KERAS = "is a Keras or HDF5 file. Load the model in Keras and convert it to ONNX with tf2onnx"
_TENSORFLOW = (
    "looks like a TensorFlow graph. Convert it to ONNX: `python -m tf2onnx.convert --saved-model FOLDER --output "
    "model.onnx`. If it is an ONNX model already, give it the suffix .onnx"
)
_WEIGHTS = "holds weights but no graph. Load them into their model and export that to ONNX"
_ORT = "is in ONNX Runtime's own format. Use the .onnx file that it was made from"
_WEB_PAGE = "is a web page, not a model. Download the raw file instead of the page that shows it"
_ARCHIVE = "is an archive. Unpack it, and give systolab the .onnx or .tflite file inside"

_SIGNATURES = (
    (0, b"version https://git-lfs", LFS_POINTER),
    (4, b"TFL3", _TFLITE),
    (4, b"ORTM", _ORT),
    (0, b"\x89HDF\r\n", _KERAS),
    (0, b"GGUF", f"is a GGUF file, which {_WEIGHTS}"),
    (4, b'\0\0\0\0{"', f"is a safetensors file, which {_WEIGHTS}"),
    (0, b"\x80\x02\x8a\x0a", _PYTORCH),
    *((0, bytes([0x80, protocol]), _PICKLE) for protocol in (2, 3, 4, 5)),
    (0, b"<!DOCTYPE", _WEB_PAGE),
    (0, b"<!doctype", _WEB_PAGE),
    (0, b"<html", _WEB_PAGE),
    (0, b"\x1f\x8b", _ARCHIVE),
)
_SUFFIXES = {
    ".ort": _ORT,
    ".pb": _TENSORFLOW,
    ".safetensors": f"is a safetensors file, which {_WEIGHTS}",
    **dict.fromkeys((".pt", ".pth", ".pt2", ".ckpt"), _PYTORCH),
    **dict.fromkeys((".h5", ".hdf5", ".keras"), _KERAS),
    **dict.fromkeys((".pkl", ".pickle", ".joblib"), _PICKLE),
}


def explain_foreign(path: Path) -> str | None:
    """A message for the user if the file is of a known kind that systolab cannot run. Contents count before suffix."""
    explanation = _by_contents(path) or _SUFFIXES.get(path.suffix.lower())
    return f"{path} {explanation}" if explanation else None


def is_tflite(path: Path) -> bool:
    return _by_contents(path) == _TFLITE


def is_lfs_pointer(path: Path) -> bool:
    return _by_contents(path) == LFS_POINTER


def _by_contents(path: Path) -> str | None:
    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            head = file.read(64).removeprefix(b"\xef\xbb\xbf")
    except OSError:
        return None
    if head.startswith(b"PK\x03\x04"):
        return _by_members(path)
    return next((text for offset, magic, text in _SIGNATURES if head.startswith(magic, offset)), None)


def _by_members(path: Path) -> str | None:
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        names = []
    if any(name.endswith(".pkl") for name in names):
        return _PYTORCH
    return _SUFFIXES.get(path.suffix.lower()) or (_KERAS if "config.json" in names else _ARCHIVE)
