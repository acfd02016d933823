"""Moves a function's layers into a function of commands, and leaves the operations that run their stream."""

from collections.abc import Iterator

import numpy as np

from systolab.compiler.dialect.account import AccountOp
from systolab.compiler.ir import build, symbols
from systolab.compiler.ir.bindings import arith, func, ir, memref
from systolab.compiler.ir.constants import array_of, constant_int
from systolab.compiler.ir.diagnostics import error_at
from systolab.compiler.ir.query import body, expect, find, parent, producer, replace_op, users
from systolab.compiler.npu.dialect import streams
from systolab.compiler.npu.dialect.layers import AllocateOp, CopyInOp, CopyOutOp, FreeOp, LayerOp
from systolab.compiler.npu.streams.accesses import VIEWS, HostAccesses
from systolab.compiler.npu.streams.arena import lay_out
from systolab.compiler.npu.streams.events import Buffer, Events, is_host_work
from systolab.compiler.npu.streams.globals import add_global, free_name
from systolab.compiler.npu.streams.homes import Binding, Homes, bytes_in
from systolab.isa.numbers import round_up
from systolab.signature import Array


def rewrite(function: func.FuncOp, alignment: int) -> None:
    """Every buffer that the compiler lays out starts at a multiple of `alignment`."""
    with function.location:
        _Rewriter(function, alignment).run()


class _Rewriter:
    def __init__(self, function: func.FuncOp, alignment: int) -> None:
        self.function, self.alignment = function, alignment
        self.operations = list(body(function).operations)
        self.events = Events(self.operations)
        self.homes = Homes(self.events, HostAccesses(function, self.operations))
        self.addresses: dict[Buffer, int] = {}

    def run(self) -> None:
        homes, events = self.homes, self.events
        commands = func.FuncOp(
            free_name(self.function, "layers"), ([], []), visibility="private", ip=ir.InsertionPoint(self.function)
        )
        offsets, size = lay_out(list(map(homes.life, homes.tenants)), self.alignment)
        for tenant, offset in zip(homes.tenants, offsets, strict=True):
            self.addresses |= dict.fromkeys(tenant.buffers, streams.ARENA_BASE * streams.WINDOW_BYTES + offset)

        with ir.InsertionPoint(self.operations[0]):
            weights = add_global(self.function, "weights", self._gather_weights(), self.alignment)
            arena = add_global(self.function, "arena", size, self.alignment)
            arena = streams.OpenOp(arena.type, weights, arena, ir.FlatSymbolRefAttr.get(commands.sym_name.value)).view
            for base, binding in enumerate(homes.bindings, streams.FIRST_ARGUMENT_BASE):
                self.addresses[binding.buffer] = base * streams.WINDOW_BYTES
                streams.BindOp(binding.argument, self._is_apart(binding))
        self._submit_and_wait()
        with ir.InsertionPoint(commands.add_entry_block()):
            self._move_layers(func.ReturnOp([]))

        for tenant, offset in zip(homes.tenants, offsets, strict=True):
            if tenant.allocation:
                self._replace_allocation(tenant.allocation, arena, offset)
                continue
            for position in (*tenant.buffers[0].copies_in, *tenant.buffers[0].copies_out):
                self._copy(self.operations[position], arena, offset)
        for op in find(self.function, CopyInOp, CopyOutOp, FreeOp):
            op.erase()
        for binding in (binding for binding in homes.bindings if binding.temporary):
            self.operations[binding.position].erase()
            _erase_deallocations(expect(binding.temporary, ir.Value))
        for buffer in events.buffers.values():
            expect(producer(buffer.address, AllocateOp), AllocateOp).erase()
        _erase_unused(self.function)

    def _gather_weights(self) -> Array:
        offsets: dict[memref.GlobalOp, int] = {}
        size = 0
        for buffer, constant in self.homes.constants.items():
            if constant not in offsets:
                offsets[constant], size = size, round_up(size + buffer.size, self.alignment)
            self.addresses[buffer] = streams.WEIGHTS_BASE * streams.WINDOW_BYTES + offsets[constant]
        weights = np.zeros(size, np.int8)
        for constant, offset in offsets.items():
            value = constant.attributes["initial_value"]
            array = None if isinstance(value, ir.UnitAttr) else array_of(value)
            if array is None:
                raise error_at(constant, "this constant is missing, was elided in print, or has the wrong length")
            weights[offset : offset + array.nbytes] = np.ascontiguousarray(array).reshape(-1).view(np.int8)
        return weights

    def _is_apart(self, binding: Binding) -> ir.Value:
        """Whether the npu may use an argument in place: an input always, and a result if it overlaps no other."""
        is_apart = build.scalar(build.integer(1), 1)
        for other in self.homes.host.arguments if binding.temporary else ():
            if other != binding.argument and (size := bytes_in(other)):
                own, others = map(_low_address, (binding.argument, other))
                # They overlap if the distance from the other's last byte to this one's first is below the sum of sizes.
                distance = arith.subi(arith.addi(others, build.scalar(own.type, size - 1)), own)
                reach = build.scalar(own.type, min(size + binding.buffer.size, 2**32) - 1)
                is_apart = arith.andi(is_apart, arith.cmpi(arith.CmpIPredicate.uge, distance, reach))
        return is_apart

    def _submit_and_wait(self) -> None:
        events, bindings = self.events, self.homes.bindings
        parts = {layer: part for part, layer in enumerate(events.endings)}
        for position in events.submits.keys() | events.waits.keys():
            with ir.InsertionPoint(self.operations[position]):
                if position in events.submits:
                    streams.SubmitOp(_integer(parts[events.submits[position]]))
                if position in events.waits:
                    streams.WaitOp(_integer(parts[events.waits[position]]))
        for base, binding in enumerate(bindings, streams.FIRST_ARGUMENT_BASE):
            with ir.InsertionPoint(self.operations[binding.position]):
                (streams.ArgumentOutOp if binding.temporary else streams.ArgumentInOp)(binding.argument, _integer(base))
        with ir.InsertionPoint(self.operations[max(*events.waits, 0, *(binding.position for binding in bindings))]):
            streams.CloseOp()

    def _move_layers(self, end: ir.OpView) -> None:
        """Each layer takes along the account that comes before it."""
        account, moved = None, set()
        for position, op in enumerate(self.operations):
            account = op if isinstance(op, AccountOp) else account
            if not isinstance(op, LayerOp):
                continue
            with ir.InsertionPoint(end), op.location:
                if account and account not in moved:
                    AccountOp(build.index(constant_int(account.macs) or 0), account.row)
                    moved.add(account)
                for index, value in enumerate(op.operands):
                    buffer = self.events.buffers.get(value)
                    op.operands[index] = build.index(self.addresses[buffer] if buffer else constant_int(value) or 0)
                op.move_before(end)
                if position in self.events.endings:
                    streams.EndPartOp(ir.StringAttr.get(self.events.endings[position].name.lower()))
        for account in {*self._idle_accounts(), *(each for each in moved if constant_int(each.macs) is not None)}:
            account.erase()

    def _idle_accounts(self) -> Iterator[AccountOp]:
        """Those with no multiply-adds and no work of the host behind them, such as that of a fused operation."""
        is_idle, erased = True, {binding.position for binding in self.homes.bindings}
        for position, op in reversed(list(enumerate(self.operations[:-1]))):
            if isinstance(op, AccountOp):
                yield from [op] if is_idle and constant_int(op.macs) == 0 else []
                is_idle = True
            elif is_host_work(op) and position not in erased:
                is_idle = False

    def _replace_allocation(self, allocation: ir.Value, arena: ir.Value, offset: int) -> None:
        _erase_deallocations(allocation)
        op = expect(allocation.owner, ir.OpView)
        with ir.InsertionPoint(op), op.location:
            replace_op(op, memref.view(allocation.type, arena, build.index(offset), []))

    def _copy(self, op: ir.OpView, arena: ir.Value, offset: int) -> None:
        with ir.InsertionPoint(op), op.location:
            ends = op.operands[1], memref.view(op.operands[1].type, arena, build.index(offset), [])
            memref.copy(*(ends if isinstance(op, CopyInOp) else reversed(ends)))


def _low_address(buffer: ir.Value) -> ir.Value:
    """32 bits are cheap on any host. Buffers that only seem to overlap in them cost a needless copy."""
    return arith.index_cast(build.integer(32), memref.extract_aligned_pointer_as_index(buffer))


def _erase_deallocations(buffer: ir.Value) -> None:
    for user in users(buffer):
        if isinstance(user, memref.DeallocOp):
            user.erase()
        elif user.operation.name in VIEWS:
            _erase_deallocations(user.results[0])


def _erase_unused(function: func.FuncOp) -> None:
    """Those of the function's constants, allocations and views, and of the module's constants, that lost their use."""
    removable = VIEWS | {"arith.constant", "memref.alloc", "memref.alloca", "memref.get_global"}
    dropped = set()
    for op in reversed(list(body(function).operations)):
        if op.operation.name in removable and not any(users(result) for result in op.results):
            dropped |= {op.name.value} if isinstance(op, memref.GetGlobalOp) else set()
            op.erase()
    module = parent(function)
    dropped -= {op.name.value for op in find(module, memref.GetGlobalOp)}
    for symbol in list(body(module).operations):
        if symbols.name_of(symbol) in dropped and not symbols.is_public(symbol):
            symbol.erase()


def _integer(value: int) -> ir.IntegerAttr:
    return ir.IntegerAttr.get(build.integer(64), value)
