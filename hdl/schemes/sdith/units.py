"""SDitH's units, around a store of bytes."""

from amaranth import Value

from ...machine.table import Need, Row, Table
from ...stream.byte_store import ByteStore
from ...stream.packet import word_count
from ...stream.stages import Port, padded
from ...stream.varying import largest
from ...symmetric.pool import SpongePool
from .aggregator import Aggregator
from .checks import Check, Checks
from .extension import ExtensionUnit
from .hypercube import Hypercube
from .lanes import PartyLanes
from .layout import Banks, Store
from .names import (
    AGGREGATE,
    CHECK,
    EXTENSION,
    HASH,
    HIDDEN,
    HOST,
    HYPERCUBE,
    LANES,
    READ,
    REPETITION,
    SHORT,
    SUPPORT,
    WITNESS,
    WRITE,
)
from .parameters import Parameters
from .reader import Reader
from .sieve import Sieve
from .support import Support
from .witness import Witness
from .writer import Writer


def _as_beat(source: Port, sink: Port) -> Value:
    """The writer looks at the framing of the reader's words alone."""
    return padded(source.payload, sink)


def table(p: Parameters, *, keccaks: int, lanes: int) -> Table:
    store, depth, hidden = Store(p), word_count(Banks(p).size), {"hidden": f"{CHECK}.hidden"}
    salt = largest(store.salt.at)

    def checks(need: Need) -> Checks:
        return Checks(p.field, verifies=Check.DIGEST in need.values("check"))

    def sieve(n: int) -> Row:
        return Row(lambda _: Sieve(p.field, word_count(p.share)), {"i": f"{HASH}.digests.{n}"})

    leaves = {
        f"leaves.{n}": f"sieve{n}" if p.sieves else f"{HASH}.digests.{n}" for n in range(keccaks)
    }
    rows = {
        **{f"sieve{n}": sieve(n) for n in range(keccaks)},
        "store": Row(lambda _: ByteStore(store.size)),
        READ: Row(
            lambda need: Reader(p, need.commands, size=store.size, salt=salt),
            {"store": "store.read", "message": HOST},
        ),
        WRITE: Row(
            lambda need: Writer(p, need.commands, size=store.size),
            {"store": "store.write"},
            fit=_as_beat,
        ),
        HASH: Row(
            lambda need: SpongePool(need.commands, cores=keccaks, longest_in_batch=p.labelled_seed)
        ),
        AGGREGATE: Row(
            lambda need: Aggregator(p.field, need.commands, depth=depth, streams=keccaks),
            {"banks": f"{HYPERCUBE}.users.0", **hidden, **leaves},
        ),
        LANES: Row(
            lambda _: PartyLanes(p.field, depth=depth, lanes=lanes),
            {"banks": f"{HYPERCUBE}.users.1"},
        ),
        HYPERCUBE: Row(
            lambda need: Hypercube(p.field, need.commands, depth=depth, share=p.share, users=2)
        ),
        EXTENSION: Row(lambda _: ExtensionUnit(p), hidden),
        CHECK: Row(checks, {"digest": HASH}),
        SUPPORT: Row(lambda _: Support(p), {"factors": f"{WITNESS}.factors"}),
        WITNESS: Row(lambda _: Witness(p)),
    }
    counter = f"{READ}.repetition"
    variables = {REPETITION: counter, HIDDEN: f"{CHECK}.hidden", SHORT: f"{WRITE}.short"}
    return Table(
        rows=rows, logic_rom_bits=0, repetitions=p.tau, counter=counter, variables=variables
    )
