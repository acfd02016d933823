"""Which blocks a program gets. The code for plugins is imported only once there is one."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from systolab.accelerators import accelerator_for
from systolab.accelerators.base import Accelerator
from systolab.compiler.extension import Extension, Extensions
from systolab.compiler.frontends.base import Imported
from systolab.errors import InputError
from systolab.target.base import Target

if TYPE_CHECKING:
    from systolab.accelerators.block import PluginBlock
    from systolab.plugins.plugin import Plugin

PluginSpec = str | os.PathLike[str]
"""A plugin's folder, or the name of an installed one."""


@dataclass(frozen=True)
class Blocks:
    asked_for: "tuple[Plugin, ...]" = ()

    @staticmethod
    def of(specs: PluginSpec | Sequence[PluginSpec]) -> "Blocks":
        if not specs:
            return Blocks()
        from systolab.plugins import loading

        plugins: dict[str, Plugin] = {}
        for plugin in map(loading.find, [specs] if isinstance(specs, str | os.PathLike) else specs):
            if (other := plugins.setdefault(plugin.name, plugin)).folder != plugin.folder:
                raise InputError(f"the plugins {other.address} and {plugin.address} are both called {plugin.name}")
        return Blocks(tuple(plugins.values()))

    def named(self, is_wanted: Callable[[str], bool]) -> "list[Plugin]":
        """The plugins whose names pass a test. One that was asked for hides an installed one of the same name."""
        from systolab.plugins import loading

        own = {plugin.name: plugin for plugin in self.asked_for}
        return [own.get(name) or loading.by_name(name) for name in {**own, **loading.installed()} if is_wanted(name)]

    def beside(self, target: Target, program: Imported) -> tuple[Accelerator, ...]:
        """The blocks that were asked for or that the program names, followed by the array, which claims work last."""
        names = {each.name for each in (*program.extensions, *self.asked_for)}
        if not names:
            return (accelerator_for(target),)
        if target.host.is_emulated:
            raise InputError(
                f"the block {min(names)} cannot be attached to the core {target.host.cpu}; use a native host"
            )
        from systolab.accelerators.block import PluginBlock

        blocks = (PluginBlock(plugin, plugin in self.asked_for, target) for plugin in self.named(names.__contains__))
        return *blocks, accelerator_for(target)

    def extensions(self, used: Sequence[Extension]) -> Extensions:
        """What the passes for blocks need, for a program that uses the dialects in `used`."""
        names = {each.name for each in (*used, *self.asked_for)}
        return Extensions(self.named(names.__contains__) if names else (), self.asked_for)


def block_for(spec: PluginSpec) -> "PluginBlock":
    from systolab.accelerators.block import PluginBlock
    from systolab.plugins import loading

    return PluginBlock(loading.find(spec))


def block_at(address: str, target: Target) -> Accelerator:
    """The block whose `Accelerator.address` this is."""
    from systolab.accelerators.block import PluginBlock
    from systolab.plugins import loading

    return PluginBlock((loading.find if Path(address).is_absolute() else loading.by_name)(address), target=target)
