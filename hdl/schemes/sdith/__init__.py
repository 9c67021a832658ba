"""SDitH v1.1, the hypercube variant: the signature scheme as it stood in NIST's first round."""

from collections.abc import Iterator, Sequence
from functools import partial

from ...arith.small_fields import GF251, GF256
from ...entry import Entry, Standing
from ...machine.machine import Machine
from ...options import Option
from ...stream.protocol import Operation
from .floor import floor
from .lanes import LANE_COUNTS
from .parameters import CATEGORIES, Parameters
from .program import Sdith
from .units import table

OPTIONS = (
    Option("keccaks", (1, 2, 4), "Keccak cores"),
    Option("lanes", LANE_COUNTS, "multiplications a cycle"),
)
PRESETS = {
    "small": {"keccaks": 1, "lanes": 16},
    "balanced": {"keccaks": 2, "lanes": 64},
    "fast": {"keccaks": 4, "lanes": 64},
}


def _build(p: Parameters, operations: Sequence[Operation], *, keccaks: int, lanes: int) -> Machine:
    # Key generation hashes one thing at a time.
    keccaks = keccaks if any(op.name != "keygen" for op in operations) else 1
    units = table(p, keccaks=keccaks, lanes=lanes)
    return Machine(operations, lambda _: Sdith(p, lanes=lanes), units)


def entry(p: Parameters) -> Entry:
    number, order = p.number, p.field.order
    field = "p251" if p.sieves else "gf256"
    return Entry(
        name=f"sdith-l{number}-gf{order}",
        aliases=(
            f"sdith-hypercube-cat{number}-{field}",
            f"sdith-cat{number}-{field}",
            f"sdith-l{number}-{field}",
        ),
        summary=f"SDitH v1.1 signatures, category {number}, over GF({order}); round 2 replaced it",
        standing=Standing.WITHDRAWN,
        options=OPTIONS,
        presets=PRESETS,
        operations=p.operations,
        build=partial(_build, p),
        floor=lambda options: floor(p, **options),
        cycles_vary=p.sieves,
        flagship=(number, order) == (1, 256),
    )


def entries() -> Iterator[Entry]:
    for category in CATEGORIES:
        for field in (GF256, GF251):
            yield entry(Parameters(**vars(category), field=field))
