"""Takes a block's moves from the host, each in the cheapest way that works.

1. The layers that read a chain's result read its sources in place, perhaps with their weights permuted.
2. The result gets a buffer, and the layers that make its parts write them there.
3. Further layers copy the parts that are left.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from systolab.compiler.dialect.account import ClaimOp
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir
from systolab.compiler.ir.constants import constant_array, tensor_constant
from systolab.compiler.ir.faults import working_on
from systolab.compiler.ir.index_arithmetic import Integers
from systolab.compiler.ir.origin import describe, keep_on_host, origin_of
from systolab.compiler.ir.polynomial import number
from systolab.compiler.ir.query import expect, producer, replace_op, users
from systolab.compiler.npu.dialect.layers import AllocateOp, DownloadOp, LayerOp, UploadOp
from systolab.compiler.npu.layer import Layer
from systolab.compiler.npu.lowering.program import constant_weights
from systolab.compiler.npu.moves import copies, views
from systolab.compiler.npu.moves.address_space import AddressSpace, Buffer
from systolab.compiler.npu.moves.chains import Chain, Chains
from systolab.compiler.placement import report_rows
from systolab.isa.machine import Kind
from systolab.isa.numbers import known

_MOST_COPIES = 256
"""A chain that would take more layers than this stays on the host."""
_MOST_UNUSED = 16
"""The host cuts a part from its own tensor itself, if the tensor is more than this many times as large."""

_Changes = dict[LayerOp, Layer]


def place_moves(block: ir.Block) -> None:
    _Placement(block).run()


class _Placement:
    def __init__(self, block: ir.Block) -> None:
        self._block, self._space = block, AddressSpace()
        self._chains = Chains(block, self._space)
        self._relocated: dict[Buffer, Integers] = {}
        """Where each byte of a layer's result has gone."""
        self._listed = {_row(op) for op in block.operations if isinstance(op, ClaimOp)}
        """The names and locations that have a row in the report."""

    def run(self) -> None:
        """Later chains go first, so that a concatenation that grows step by step gets one buffer."""
        chains, taken = self._chains, []
        for value, move in reversed(chains.moves.items()):
            if move.is_reshape:
                continue
            if chains.uploads(value) or chains.host_reads(value):
                with working_on(move.op):
                    if not self._suits_the_npu(chain := chains.chain(value)):
                        continue
                taken.append(chain)
            chains.absorbed.add(move.op.operation)
        for chain in taken:
            with working_on(chain.moves[-1].op):
                self._place(chain)
        for move in reversed(chains.moves.values()):
            if not users(move.result):
                move.op.erase()
        for value, buffer in chains.results.items():
            if buffer in self._relocated:
                expect(value.owner, ir.OpView).erase()
                expect(expect(buffer.address, ir.Value).owner, ir.OpView).erase()

    def _suits_the_npu(self, chain: Chain) -> bool:
        is_made, is_read = chain.result in self._chains.from_npu, bool(self._chains.uploads(chain.result))
        if chain.is_constant or not (is_read or (is_made and not _serves_the_host(chain.moves[-1].op))):
            return False
        first, table = len(self._space.buffers), self._chains.table(chain)
        uploaded = sum(buffer.size for buffer in self._space.buffers[first:] if isinstance(buffer.contents, ir.Value))
        if not is_made and uploaded > _MOST_UNUSED * table.size:
            return False
        layers = copies.copy(table, 0, self._space)
        if len(layers) > _MOST_COPIES:
            keep_on_host(
                chain.moves[-1].op, f"its pattern is so irregular that the npu would need {len(layers)} copies"
            )
            return False
        # At the end of the npu's work, the host transposes single bytes in the loop in which it converts them.
        is_scattered = any(layer.kind == Kind.DENSE or layer.columns == 1 for layer in layers)
        return is_read or not (is_scattered and any(move.transposes for move in chain.moves))

    def _place(self, chain: Chain) -> None:
        table, origin = self._current(self._chains.table(chain)), origin_of(chain.moves[-1].op)
        with ir.InsertionPoint(self._position(chain)), origin.location():
            carriers: list[str | None] = []
            waiting = []
            for upload in self._chains.uploads(chain.result):
                if (changes := self._reading(upload.address, table)) is None:
                    waiting.append(upload)
                else:
                    carriers += self._apply(changes)
                    upload.erase()
            if waiting or self._chains.host_reads(chain.result):
                carriers = self._materialize(chain, table, waiting) or carriers
            for move in chain.moves:
                if not move.is_reshape and not origin_of(move.op).is_overhead:
                    self._claim(move.op, {"fused_into": carriers[0]} if carriers else {})

    def _materialize(self, chain: Chain, table: Integers, uploads: list[UploadOp]) -> list[str | None]:
        """Give the result a buffer. Returns the locations of the operations whose layers fill it."""
        buffer, is_downloaded = self._space.add(table.size), self._chains.host_reads(chain.result)
        address = self._address(buffer)
        if not is_downloaded:
            table = self._in_source_order(table, buffer, uploads)
        for upload in uploads:
            replace_op(upload, address)

        is_left = np.ones(table.size, bool)
        carriers: list[str | None] = []
        for value in chain.leaves:
            part = self._chains.results.get(value)
            places = _places_of(part, table.ravel(), buffer) if part else None
            if places is not None and (writers := self._relocate(value, places)):
                is_left[places - buffer.start], carriers = False, carriers or writers

        layers = copies.copy(table, buffer.start, self._space, None if is_left.all() else is_left)
        if layers:
            last = chain.moves[-1].op
            self._listed.discard(_row(last))
            self._claim(last, {})
            carriers = [_row(last)[1]]
        for layer in layers:
            LayerOp.emit(self._bound(layer))
        if is_downloaded:
            download = ir.Operation.create(DownloadOp.OPERATION_NAME, [chain.result.type], [address])
            chain.result.replace_all_uses_with(download.result)
        return carriers

    def _in_source_order(self, table: Integers, buffer: Buffer, uploads: list[UploadOp]) -> Integers:
        """Leave shuffled channels as they lie, if every reader's weights can follow. That uses up `uploads`."""
        order = np.argsort(table[0], kind="stable")
        if copies.count_runs(table[0, order]) >= copies.count_runs(table[0]):
            return table
        view = buffer.table().reshape(table.shape)[:, np.argsort(order)]
        if not copies.has_like_rows(table, self._space) or any(self._reading(u.address, view) is None for u in uploads):
            return table
        for upload in uploads:
            self._apply(self._reading(upload.address, view) or {})
        return table[:, order]

    def _relocate(self, tensor: ir.Value, places: Integers) -> list[str | None]:
        """Move a layer's result to `places`, if all that write or read it can follow. Returns their locations."""
        part = self._chains.results[tensor]
        allocation = producer(expect(part.address, ir.Value), AllocateOp)
        if not allocation or allocation.operation.block != self._block or self._chains.host_reads(tensor):
            return []
        for upload in self._chains.uploads(tensor):
            replace_op(upload, allocation.address)
        changes = self._reading(allocation.address, places, but=expect(tensor.owner, ir.OpView))
        if not changes:
            return []
        whole = expect(self._address(self._space.holder(int(places[0]))).owner, ir.OpView)
        if allocation.operation.is_before_in_block(whole.operation):
            whole.move_before(allocation)
            expect(whole.operands[0].owner, ir.OpView).move_before(whole)
        self._relocated[part] = places
        writers_first = sorted(changes.items(), key=lambda change: change[1].output.buffer != 0)
        return self._apply(dict(writers_first))

    def _reading(self, address: ir.Value, table: Integers, but: ir.OpView | None = None) -> _Changes | None:
        """Each layer that uses a buffer, changed to find its bytes where `table` says. None if one of them cannot."""
        changes: _Changes = {}
        for op in users(address):
            if but is not None and op == but:
                continue
            if not isinstance(op, LayerOp):
                return None
            layer = op.layer()
            for name in [name for name, operand in layer.operands().items() if operand.buffer == number(address)]:
                found = views.viewing(layer, name, table, self._space)
                upload = constant_weights(layer) if name == "input" and not found else None
                if upload and (weights := constant_array(upload.tensor)) is not None:
                    found = views.viewing_through_weights(layer, weights, table, self._space)
                if found is None:
                    return None
                layer = found
            changes[op] = layer
        return changes

    def _apply(self, changes: _Changes) -> list[str | None]:
        places = []
        for op, layer in changes.items():
            bound, earlier = self._bound(layer), set(op.operands)
            with ir.InsertionPoint(op), op.location:
                LayerOp.emit(bound)
            places.append(_row(op)[1])
            op.erase()
            for upload in (producer(value, UploadOp) for value in earlier if not users(value)):
                if upload and producer(upload.tensor, arith.ConstantOp):
                    upload.erase()
        return places

    def _bound(self, layer: Layer) -> Layer:
        """Give a buffer to each operand that has an address of the address space."""
        bound: dict[str, Any] = {}
        for name, operand in layer.operands().items():
            if operand.buffer == 0:
                buffer = self._space.holder(known(operand.offset))
                bound[name] = replace(
                    operand, buffer=number(self._address(buffer)), offset=operand.offset - buffer.start
                )
        return replace(layer, **bound)

    def _address(self, buffer: Buffer) -> ir.Value:
        index, contents = ir.IndexType.get(), buffer.contents
        if buffer.address is None and isinstance(contents, np.ndarray):
            with ir.InsertionPoint.at_block_begin(self._block):
                buffer.address = UploadOp(index, tensor_constant(contents)).address
        elif buffer.address is None and contents is None:
            buffer.address = AllocateOp(index, build.index(buffer.size)).address
        return buffer.address or self._upload(buffer)

    def _upload(self, buffer: Buffer) -> ir.Value:
        buffer.address = UploadOp(ir.IndexType.get(), expect(buffer.contents, ir.Value)).address
        return buffer.address

    def _current(self, table: Integers) -> Integers:
        """The table with the addresses at which relocated results now lie."""
        for buffer, places in self._relocated.items():
            if (is_inside := buffer.holds(table)).any():
                table = table.copy()
                table[is_inside] = places[table[is_inside] - buffer.start]
        return table

    def _position(self, chain: Chain) -> ir.Operation:
        """The operation before which the chain's copies go. It is not between a reader's claim and its layer."""
        last = chain.moves[-1].op.operation
        if not origin_of(last).is_overhead:
            return last
        operations = [op.operation for op in self._block.operations]
        made = {op.operation for op in map(producer, chain.leaves) if op}
        before = (op for op in operations[operations.index(last) :: -1] if op in made or isinstance(op.opview, ClaimOp))
        nearest = next(before, last)
        return last if nearest in made else nearest

    def _claim(self, op: ir.OpView, details: dict[str, str | None]) -> None:
        if _row(op) not in self._listed:
            self._listed.add(_row(op))
            with replace(origin_of(op), reason=None).location():
                report_rows.claim("npu", 0, {"kind": "move", **details})


def _places_of(part: Buffer, table: Integers, whole: Buffer) -> Integers | None:
    """The address in `whole` of each byte of `part`, if the table of `whole` has each exactly once."""
    positions = np.flatnonzero(part.holds(table))
    if positions.size != part.size:
        return None
    places = np.full(part.size, -1)
    places[table[positions] - part.start] = positions
    return places + whole.start if places.min() >= 0 else None


def _serves_the_host(op: ir.OpView) -> bool:
    """Whether a move is a step of an operation that the host does, such as the padding of a pool."""
    return origin_of(op).is_overhead or any(
        _row(user) == _row(op) and user.operation.name.startswith("linalg.") for user in users(op.results[0])
    )


def _row(op: ir.OpView) -> tuple[str, str | None]:
    origin = origin_of(op)
    return origin.name, describe(origin.place)
