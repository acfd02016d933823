"""Fail if mypy sees `Any` in 5% or more of the package's function signatures. `--list` prints those signatures.

Every `def` in the packages that mypy checks is counted: methods, nested functions and each overload too. Only the
modules whose errors pyproject.toml tells mypy to ignore, which are tests, are left out. A signature counts against the
limit if a parameter or the result has no annotation, or has `Any` anywhere inside it once aliases are expanded. That
includes `list[Any]`, `Callable[..., int]`, a class from a package without types, and the shape of NumPy's `NDArray`.

Methods that mypy generates for dataclasses are not counted. The result of an `async def` is the one that is written,
not the `Coroutine[Any, Any, ...]` in which mypy wraps it.
"""

import os
import sys
from collections.abc import Iterator

from mypy import build, nodes, types
from mypy.main import process_options

LIMIT = 0.05
_NESTED_STATEMENTS = ("defs", "body", "bodies", "else_body", "finally_body", "handlers", "func", "items", "impl")
_NESTED_TYPES = ("args", "items", "item", "upper_bound", "type")


def functions(node: object) -> Iterator[nodes.FuncDef]:
    if isinstance(node, nodes.FuncDef):
        symbol = node.info.names.get(node.name) if node.info else None
        if symbol and symbol.plugin_generated:
            return
        yield node
    if isinstance(node, list):
        for item in node:
            yield from functions(item)
    elif isinstance(node, nodes.Statement | nodes.MypyFile):
        for field in _NESTED_STATEMENTS:
            yield from functions(getattr(node, field, None))


def has_any(kind: object, aliases: tuple[nodes.TypeAlias | None, ...] = ()) -> bool:
    """`aliases` are those being expanded, so that a recursive one is expanded only once."""
    if isinstance(kind, types.TypeAliasType):
        if kind.alias in aliases:
            return has_any(kind.args, aliases)
        return has_any(types.get_proper_type(kind), (*aliases, kind.alias))
    if isinstance(kind, types.CallableType):
        return has_any([*kind.arg_types, kind.ret_type], aliases)
    if isinstance(kind, types.TypedDictType):
        return has_any(list(kind.items.values()), aliases)
    if isinstance(kind, list | tuple):
        return any(has_any(item, aliases) for item in kind)
    if not isinstance(kind, types.Type):
        return False
    return isinstance(kind, types.AnyType) or has_any([getattr(kind, field, None) for field in _NESTED_TYPES], aliases)


def sees_any(function: nodes.FuncDef) -> bool:
    signature = function.type
    if not isinstance(signature, types.CallableType):
        return True
    has_self = signature.arg_names[:1] in (["self"], ["cls"]) or (bool(function.info) and not function.is_static)
    result = signature.ret_type
    if function.is_coroutine and isinstance(result, types.Instance) and result.type.name == "Coroutine":
        result = result.args[-1]
    return has_any([*signature.arg_types[has_self:], result])


def signatures(arguments: list[str]) -> dict[str, bool]:
    """Each function's place and name, and whether mypy, run with these arguments, sees `Any` in its signature."""
    sources, options = process_options(arguments)
    options.semantic_analysis_only = options.preserve_asts = True
    options.incremental, options.cache_dir = False, os.devnull  # The cache holds no nested functions.
    files = build.build(sources, options).files
    checked = [source for source in sources if not options.clone_for_module(source.module).ignore_errors]
    return {
        f"{os.path.relpath(files[source.module].path)}:{function.line}: {function.name}": sees_any(function)
        for source in checked
        for function in functions(files[source.module])
    }


def main() -> int:
    found = signatures([])
    with_any = [place for place, is_any in found.items() if is_any]
    if "--list" in sys.argv:
        print("\n".join(with_any))
    share = len(with_any) / len(found)
    print(f"mypy sees Any in {len(with_any)} of {len(found)} signatures: {share:.1%}. It must be under {LIMIT:.0%}.")
    return int(share >= LIMIT)


if __name__ == "__main__":
    sys.exit(main())
