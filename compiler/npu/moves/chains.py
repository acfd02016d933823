"""Finds a block's moves, and the tensors that chains of them make for the npu or from its results."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from math import prod

import numpy as np

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import constant_array
from systolab.compiler.ir.index_arithmetic import Integers
from systolab.compiler.ir.ordering import uses_in_order
from systolab.compiler.ir.origin import origin_of
from systolab.compiler.ir.query import producer, shaped_type, static_shape, users
from systolab.compiler.npu.dialect.layers import DownloadOp, UploadOp
from systolab.compiler.npu.moves.address_space import AddressSpace, Buffer
from systolab.compiler.npu.moves.tracing import Move, holds_bytes


@dataclass(frozen=True)
class Chain:
    """The moves that make one tensor."""

    moves: list[Move]
    """In order. The last gives the tensor, and is no reshape."""
    leaves: list[ir.Value]
    """What they read that no move makes."""

    @property
    def is_constant(self) -> bool:
        return all(producer(leaf, "tensor.empty") or constant_array(leaf) is not None for leaf in self.leaves)

    @property
    def result(self) -> ir.Value:
        return self.moves[-1].result


class Chains:
    def __init__(self, block: ir.Block, space: AddressSpace) -> None:
        self._space = space
        self.moves: dict[ir.Value, Move] = {}
        """By their results, in the block's order."""
        self.results: dict[ir.Value, Buffer] = {}
        """The buffers of layers, by the tensors that are downloaded from them."""
        self.from_npu: set[ir.Value] = set()
        """The tensors that hold bytes of a layer's result."""
        self.absorbed: set[ir.Operation] = set()
        """The moves that the host need not do."""
        for op in block.operations:
            if isinstance(op, DownloadOp) and holds_bytes(op.tensor):
                self.results[op.tensor] = buffer = space.add(prod(shaped_type(op.tensor).shape))
                buffer.address = op.address
                self.from_npu.add(op.tensor)
            elif (move := Move.of(op)) and (move.is_reshape or not origin_of(op).is_pinned):
                self._add(move)
        self._positions = {value: position for position, value in enumerate(self.moves)}

    def _add(self, move: Move) -> None:
        if self.from_npu.intersection(move.sources):
            self.from_npu.add(move.result)
        elif move.transposes or origin_of(move.op).is_overhead:
            return  # The host puts its own tensors into the order that a layer needs, in the loop that makes them.
        self.moves[move.result] = move

    def chain(self, value: ir.Value) -> Chain:
        pending, seen = [value], {value: None}
        while pending:
            move = self.moves.get(pending.pop())
            fresh = [source for source in (move.sources if move else ()) if source not in seen]
            pending += fresh
            seen |= dict.fromkeys(fresh)
        made = sorted((value for value in seen if value in self.moves), key=self._positions.__getitem__)
        return Chain([self.moves[value] for value in made], [value for value in seen if value not in self.moves])

    def table(self, chain: Chain) -> Integers:
        """The address of each element of the chain's result, as a matrix with a row for each pixel."""
        uses = Counter(source for move in chain.moves for source in move.sources)
        tables: dict[ir.Value, Integers] = {}
        for move in chain.moves:
            row = (shaped_type(move.result).shape or [1])[-1]
            arrays = [tables[value] if value in tables else self._leaf(value, row) for value in move.sources]
            uses.subtract(move.sources)
            tables |= {value: array for value, array in zip(move.sources, arrays, strict=True) if static_shape(value)}
            tables = {value: array for value, array in tables.items() if uses[value]}
            tables[move.result] = move.apply(*arrays)
        *_, last = self._reshapes(chain.result)
        return np.ascontiguousarray(tables[chain.result]).reshape(-1, (shaped_type(last).shape or [1])[-1])

    def uploads(self, value: ir.Value) -> list[UploadOp]:
        """Of a tensor, in any shape."""
        return [user for shaped in self._reshapes(value) for user in users(shaped) if isinstance(user, UploadOp)]

    def host_reads(self, value: ir.Value) -> bool:
        """Whether anything but layers and absorbed moves uses a tensor, in any shape."""
        shapes = list(self._reshapes(value))
        own = {self.moves[shaped].op.operation for shaped in shapes[1:]} | {op.operation for op in self.uploads(value)}
        for uses in map(uses_in_order, shapes):
            if uses is None or any(use not in own and use not in self.absorbed for use in uses):
                return True
        return False

    def _reshapes(self, value: ir.Value) -> Iterator[ir.Value]:
        yield value
        for result in (result for user in users(value) for result in user.results):
            if result in self.moves and self.moves[result].is_reshape:
                yield from self._reshapes(result)

    def _leaf(self, value: ir.Value, row: int) -> Integers:
        """`row` is how many copies of a scalar to give."""
        shape = shaped_type(value).shape if isinstance(value.type, ir.ShapedType) else [row]
        if value in self.results:
            return self.results[value].table().reshape(shape)
        array = np.zeros((), np.int8) if producer(value, "tensor.empty") else constant_array(value)
        if array is not None and (array == array.flat[0]).all():
            return np.broadcast_to(
                self._space.constant(np.full(shape[-1:], array.flat[0])).table(), shape or [1]
            ).reshape(shape)
        return self._space.add(prod(shape), value).table().reshape(shape)
