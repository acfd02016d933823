"""Where an operation came from, and why it is on the host.

Both are stored in the operation's location. Every rewrite, upstream's too, copies the location to what it creates,
and no pass compares locations, so the bookkeeping never changes the code.
"""

from dataclasses import dataclass, replace

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.query import Op, expect

_FLAGS = "overhead", "claimed", "pinned"


@dataclass(frozen=True)
class Origin:
    """What the report says of an operation."""

    name: str
    """What its author called it: `linalg.matmul`, `tosa.add`, `Conv`."""
    place: ir.Location
    """A position in a file, or a node's name."""
    reason: str | None = None
    """Why it is on the host, if the reason is not simply that it is not a contraction."""
    is_overhead: bool = False
    """Whether the compiler added it, so that its multiply-adds do not count as the program's."""
    is_claimed: bool = False
    """Whether it is an accelerator's work, which the report lists already."""
    is_pinned: bool = False
    """Whether the user's placement keeps it on the host."""

    def location(self) -> ir.Location:
        fields = {"name": self.name} | ({"reason": self.reason} if self.reason else {})
        flags = self.is_overhead, self.is_claimed, self.is_pinned
        fields |= {flag: "" for flag, on in zip(_FLAGS, flags, strict=True) if on}
        metadata = ir.DictAttr.get({key: ir.StringAttr.get(text) for key, text in fields.items()})
        return ir.Location.fused([self.place], metadata)

    def host_work(self, name: str, reason: str) -> ir.Location:
        """The location for work that the host does on this operation's behalf, which gets its own row."""
        return Origin(name, self.place, reason, is_overhead=True, is_pinned=self.is_pinned).location()


def origin_of(op: Op) -> Origin:
    return _find_origin(op.location) or Origin(op.operation.name, op.location)


def keep_on_host(op: Op, reason: str) -> None:
    op.operation.location = replace(origin_of(op), reason=reason).location()


def describe(location: ir.Location) -> str | None:
    """`file:line:col` if the location holds one, or else the name that it holds."""
    if position := file_position(location):
        return f"{position.filename}:{position.start_line}:{position.start_col}"
    return next((part.name_str for part in _parts(location) if isinstance(part, ir.NameLoc)), None)


def is_called(wanted: str, name: str, location: str | None) -> bool:
    """Whether a user's `wanted` means this operation: by name, or by location, which may leave out a file's folders."""
    return wanted in (name, location) or (location or "").endswith(f"/{wanted}")


def file_position(location: ir.Location) -> ir.FileLineColLoc | None:
    return next((part for part in _parts(location) if isinstance(part, ir.FileLineColLoc)), None)


def _find_origin(location: ir.Location) -> Origin | None:
    for part in _parts(location):
        if not isinstance(part, ir.FusedLoc) or (metadata := part.metadata) is None:
            continue
        if not isinstance(fields := metadata.maybe_downcast(), ir.DictAttr) or "name" not in fields:
            continue
        if isinstance(name := fields["name"], ir.StringAttr):
            reason = expect(fields["reason"], ir.StringAttr).value if "reason" in fields else None
            return Origin(name.value, part.locations[0], reason, *(flag in fields for flag in _FLAGS))
    return None


def _parts(location: ir.Location) -> list[ir.Location]:
    """A location and all that it nests, outermost first. An inlined operation belongs to its callee."""
    location, children = ir.Location.from_attr(location.attr), []  # A diagnostic's does not come as its subclass.
    if isinstance(location, ir.FusedLoc):
        children = location.locations
    elif isinstance(location, ir.CallSiteLoc):
        children = [location.callee]
    elif isinstance(location, ir.NameLoc):
        children = [location.child_loc]
    return [location, *(part for child in children for part in _parts(child))]
