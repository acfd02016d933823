"""Gives each multiplier and block RAM of a netlist its site on the ECP5-85k, before nextpnr places the rest.

Those sites lie in a few rows. nextpnr hands them out one by one, so in a design that uses most of them the last
multipliers land across the chip from their own registers, and set the clock.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from systolab.synth.netlist import Cell, Netlist

_GROUP_COLUMNS = (*range(4, 59, 9), *range(69, 115, 9))
_WIDEST_NET = 64
"""A net with more ends is a clock, a reset or an enable, and says nothing of what belongs together."""
_WALK_STEPS = 100
_SWEEPS = 200

Matrix = NDArray[np.float64]


class Site(NamedTuple):
    type: str
    x: int
    y: int
    bel: str

    def __str__(self) -> str:
        return f"X{self.x}/Y{self.y}/{self.bel}"


def _sites() -> Iterator[Site]:
    for x in _GROUP_COLUMNS:
        yield from (Site("MULT18X18D", x + i, y, f"MULT18_{i}") for y in (10, 34, 58) for i in (0, 1, 4, 5))
        yield from (Site("DP16KD", x + 2 * i, y, f"EBR{i}") for y in (22, 46, 70, 82) for i in range(4))


def plan(netlist: Netlist) -> dict[str, Site]:
    """The site of each macro, which is a multiplier or a block RAM, by cell name. The netlist must fit the part."""
    sites = list(_sites())
    macros = [cell for cell in netlist.cells if _site_type(cell)]
    if len(macros) < 2:
        return {}
    allowed = np.array([[site.type == _site_type(cell) for site in sites] for cell in macros])
    points = np.array([(site.x, site.y) for site in sites], np.float64)
    distances = np.square(points[:, None] - points).sum(axis=2)  # Squared, since it is the longest wire that counts.
    chosen = _anneal(_affinities(macros, [cell for cell in netlist.cells if not _site_type(cell)]), distances, allowed)
    return {cell.name: sites[site] for cell, site in zip(macros, chosen, strict=True)}


def _site_type(cell: Cell) -> str | None:
    return {"MULT18X18D": "MULT18X18D", "DP16KD": "DP16KD", "PDPW16KD": "DP16KD"}.get(cell.type)


def _affinities(macros: list[Cell], logic: list[Cell]) -> Matrix:
    """How closely each pair of macros is connected.

    A random walk leaves a macro by each of its nets, and counts for the first other macro that it meets.
    The results are whole thousandths, so that no sum of them depends on the processor's rounding.
    """
    cells = enumerate(macros + logic)
    ends = np.array([(row, net) for row, cell in cells for net in {*cell.nets("input"), *cell.nets("output")}])
    ends = ends[np.bincount(ends[:, 1])[ends[:, 1]] <= _WIDEST_NET]
    shape = len(macros) + len(logic), ends[:, 1].max() + 1
    touches = sparse.csr_array((np.ones(len(ends), np.float32), ends.T), shape)
    to_net, to_cell = _normalized(touches), _normalized(touches.T.tocsr())

    reaches = np.zeros((shape[0], len(macros)), np.float32)
    for _ in range(_WALK_STEPS):
        reaches[: len(macros)] = np.eye(len(macros))
        from_nets = to_cell @ reaches
        reaches = to_net @ from_nets
    affinity: Matrix = np.round(1000 * (touches[: len(macros)] @ from_nets).astype(np.float64))
    np.fill_diagonal(affinity, 0)
    return affinity + affinity.T


def _normalized(matrix: sparse.csr_array) -> sparse.csr_array:
    """The matrix with each row scaled to a sum of 1."""
    return sparse.diags_array(1 / np.maximum(matrix.sum(axis=1), 1)) @ matrix


def _anneal(affinity: Matrix, distances: Matrix, allowed: NDArray[np.bool_]) -> list[int]:
    """Chooses a site for each macro by simulated annealing, to minimize the sum of affinity times distance."""
    random, count = np.random.default_rng(0), len(affinity)
    occupants, placement = np.full(len(distances), -1), np.empty(count, int)
    for macro in range(count):
        placement[macro] = random.choice(np.flatnonzero(allowed[macro] & (occupants < 0)))
        occupants[placement[macro]] = macro
    # The last row and column stand for the occupant of an empty site, -1, which has no affinity.
    costs, affinity = np.pad(affinity @ distances[placement], ((0, 1), (0, 0))), np.pad(affinity, (0, 1))
    sites = np.arange(len(distances))

    for temperature in (affinity.sum() / count + 1) * np.geomspace(distances.mean() / 2, 1, _SWEEPS):
        for macro in range(count):
            current = placement[macro]
            change = costs[macro] - costs[macro, current] + costs[occupants, current] - costs[occupants, sites]
            change += 2 * affinity[macro, occupants] * distances[current]
            site = np.argmin(np.where(allowed[macro], change - temperature * random.gumbel(size=len(sites)), np.inf))
            other = occupants[site]
            costs += np.outer(affinity[macro] - affinity[other], distances[site] - distances[current])
            placement[macro], occupants[site], occupants[current] = site, macro, other
            if other >= 0 and other != macro:
                placement[other] = current
    return list(placement)
