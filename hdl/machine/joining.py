"""One machine for several schemes."""

from collections.abc import Mapping
from dataclasses import replace

from ..program.names import HASH, MOVER, renamed
from ..symmetric.hasher import Hasher, Lending, Primitives
from ..symmetric.lender import Lender
from .machine import Blueprint
from .table import Need, Row, Table

_LENDER, _LOAN = "lender", f"{HASH}.loan"


def join(
    parts: Mapping[str, Blueprint],
    part_of: Mapping[str, str],
    shared: Table,
    primitives: Primitives | None = None,
) -> Blueprint:
    """The ``parts`` share the hash, and the rows of ``shared``, whose settings hold for all.

    Each keeps its other units, under its own name. ``part_of`` has each parameter set's part.
    """
    rows, gadgets, roles, lendings = dict(shared.rows), dict(shared.gadgets), {}, {}
    for part, (_, table) in parts.items():
        common = {HASH, *shared.rows, *shared.gadgets} - {*table.private}
        own = {name: f"{part}_{name}" for name in {*table.rows, *table.gadgets} - common}
        roles[part] = own | {role: renamed(unit, own) for role, unit in table.roles.items()}
        gadgets |= {own[name]: build for name, build in table.gadgets.items() if name in own}
        for name, row in table.rows.items():
            if name not in own:
                continue
            links = {member: renamed(other, own) for member, other in row.links.items()}
            for member in (member for member, other in links.items() if other == _LOAN):
                links[member] = f"{_LENDER}.borrowers.{len(lendings)}"
                lendings[own[name]] = row.borrows
            rows[own[name]] = replace(
                row,
                links=links,
                after=[renamed(other, own) for other in row.after],
                thread=row.thread if row.thread in (MOVER, HASH) else f"{part}_{row.thread}",
                beats=table.beats,
            )
    rows |= _hashing(lendings, primitives)
    by_set = {name: roles[part] for name, part in part_of.items()}
    table = replace(shared, rows=rows, gadgets=gadgets, roles_by_set=by_set)
    return Blueprint(lambda operation: parts[part_of[operation.set]].program(operation), table)


def _hashing(lendings: Mapping[str, Lending], primitives: Primitives | None) -> dict[str, Row]:
    def hasher(need: Need) -> Hasher:
        lends = any(lendings.keys() & step.commands for step in need.steps)
        return Hasher(need.commands, [*lendings.values()] * lends, primitives)

    links = {"hash": _LOAN, "chosen": f"{HASH}.borrower"}
    return {
        HASH: Row(hasher, after=[*lendings], thread=HASH, public=True),
        _LENDER: Row(lambda _: Lender(len(lendings)), links, public=True),
    }
