"""ML-DSA's units."""

from collections.abc import Collection, Sequence

from ...machine.table import Need, Row, Table
from ...poly.bank import Bank
from ...program.names import DECODER, ENCODER
from ...stream.function import Stage
from ...stream.packet import word_count
from ...stream.rom import logic_rom_bits
from ..lattice.units import LatticeUnits
from .attempts import Attempts
from .context import Context
from .decoder import Decoder
from .hints import HintPacker, HintPlane, HintUnpacker
from .parameters import MOST_ATTEMPTS, Parameters, packed
from .program import ATTEMPTS, BALL, CONTEXT, HINTS, KEY, PACKER, SECRETS, SUM, UNPACKER, WORK
from .rounding import Rounding
from .samplers import BallSampler, SecretSampler

#: The nibbles that the sampler of secrets can judge in a cycle.
_MOST_CANDIDATES = 8


def table(
    sets: Sequence[Parameters], units: LatticeUnits, operations: Collection[str], *, joined: bool
) -> Table:
    signs = any(name.startswith("sign") for name in operations)
    has_secrets = signs or "keygen" in operations
    beats, memories = units.beats, units.memories

    def asked(need: Need, first: str, second: str) -> set[tuple[int, int]]:
        return {(command[first], command[second]) for command in need.commands}

    def bank(name: str) -> Row:
        return Row(lambda need: Bank(beats, need.commands, style=memories), thread=name)

    candidates = min(_MOST_CANDIDATES, 2 * beats.lanes)
    # With one lane it does not keep A, and spends those block RAMs on saving LUTs.
    has_spare = beats.lanes == 1 and memories == "bram"
    rows = {
        CONTEXT: Row(lambda _: Context()),
        ATTEMPTS: Row(lambda _: Attempts(MOST_ATTEMPTS, max(p.l for p in sets))),
        SECRETS: Row(lambda need: SecretSampler(candidates, need.values("bits"))),
        BALL: Row(lambda need: BallSampler(beats, need.values("tau"))),
        DECODER: Row(
            lambda need: Decoder(beats, asked(need, "bits", "margin")),
            queue=word_count(packed(max(p.s_bits for p in sets))) * has_secrets,
        ),
        KEY: bank(KEY),
        WORK: bank(WORK),
        # Its gates are the one adder, and fork each sum to the encoder and the bank.
        SUM: Row(lambda _: Stage(beats.with_settings(), beats.layout, lambda beat: beat.data)),
        ENCODER: Row(lambda need: Rounding(beats, sets, asked(need, "task", "level"))),
        HINTS: Row(
            lambda _: HintPlane(beats, sets, "bram" if has_spare else "any"),
            {"parities": f"{ENCODER}.parities", "o": f"{ENCODER}.hints"},
        ),
        PACKER: Row(lambda _: HintPacker(beats, sets), {"i": HINTS}),
        UNPACKER: Row(lambda _: HintUnpacker(sets), {"o": f"{HINTS}.marks"}),
    }
    # So does a joined core, in which LUTs are the scarcer.
    ntt_ports = "bram" if has_spare or (joined and memories == "bram") else None
    arithmetic = units.arithmetic(block_rom=True, ntt_ports=ntt_ports)
    rows = units.hashing() | arithmetic | rows
    in_logic = logic_rom_bits(memories == "bram" and signs)
    return Table(rows=rows, memories=memories, beats=beats, logic_rom_bits=in_logic)
