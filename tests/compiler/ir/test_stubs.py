"""The stubs of the MLIR bindings are written by hand, so compare them with the installed bindings."""

import ast
import importlib
import inspect
from pathlib import Path

import pytest

STUBS = Path(__file__).parents[3] / "stubs"
SET_AT_RUN_TIME = {
    "Dialect": {"name", "operations", "types", "Operation"},
    "MLIRError": {"message", "error_diagnostics"},
    "Operation": {"_fields", "_dialect_obj"},
    "OpView": {"OPERATION_NAME"},
    "Type": {"type_name"},
    "DictAttr": {"__iter__"},  # Python iterates over it by index.
    "FieldDef": {"name"},
    "DenseElementsAttr": {"__buffer__"},  # The buffer protocol has this name only from Python 3.12.
}


def declarations(scope):
    for node in scope.body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            yield node.name, node
        elif isinstance(node, ast.AnnAssign):
            yield node.target.id, node
        elif isinstance(node, ast.Assign):
            yield node.targets[0].id, node


def mismatches(scope, real):
    for name, node in declarations(scope):
        if name in SET_AT_RUN_TIME.get(real.__name__, ()) or (inspect.ismodule(real) and name.startswith("_")):
            continue
        if name not in dir(real):
            yield f"{real.__name__} has no {name}"
        elif isinstance(node, ast.ClassDef):
            yield from mismatches(node, getattr(real, name))
        elif isinstance(node, ast.FunctionDef) and not node.args.vararg:
            function = inspect.getattr_static(real, name, None)
            if inspect.isfunction(function):
                actual = list(inspect.signature(function).parameters)
                positional = [argument.arg for argument in node.args.args]
                keywords = {argument.arg for argument in node.args.kwonlyargs}
                if name != "__init_subclass__" and (actual[: len(positional)] != positional or keywords - set(actual)):
                    yield f"{real.__name__}.{name} takes {actual}"


@pytest.mark.parametrize(
    "stub", sorted(STUBS.rglob("[!_]*.pyi")) + sorted(STUBS.rglob("_mlir*.pyi")), ids=lambda p: p.stem
)
def test_the_bindings_have_what_the_stub_declares(stub):
    module = importlib.import_module(".".join(stub.relative_to(STUBS).with_suffix("").parts))
    assert list(mismatches(ast.parse(stub.read_text()), module)) == []
