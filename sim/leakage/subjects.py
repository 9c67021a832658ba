"""What is tested, and what each of the two classes gives it. Even lanes are the fixed class."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from ...hdl import Design, catalog
from ...hdl.bus import DEFAULT_BUS
from ...hdl.bus.pins import Pins
from ...hdl.masking import Sharing
from ...hdl.masking.shared import DOMAIN_PREFIX
from ...hdl.masking.standalone import MaskedFold
from ...hdl.stream.packet import WORD_BITS, WORD_BYTES
from ...platforms.names import top_name
from ...platforms.verilog import Verilog, convert, emit
from ..engines.link import to_words
from ..host import ProtocolError, command_for
from ..kat.records import model_record
from ..sets import set_named
from ..shares import join_results, split_operands, with_random_secrets
from .machine import LANES, Machine, from_rows, to_rows
from .netlist import Place

__all__: list[str] = []

#: For each field of the input stream, rows by ``[beat, bit]``.
Beats = dict[str, np.ndarray]
_Result = TypeVar("_Result")
#: Sets a machine's inputs, yields for it to run a cycle, and then reads that cycle's outputs.
Cycles = Generator[None, None, _Result]
#: A trace goes on until the design is ready again, and then this long, to see it cleared.
_TAIL_CYCLES = 4
#: The instance of the core, within a bus's logic.
_CORE = "kem"


def _bits(numbers: np.ndarray, width: int) -> np.ndarray:
    return (numbers[..., None] >> np.arange(width, dtype=np.uint64) & 1).astype(np.uint8)


def public_rows(numbers: Any, width: int) -> np.ndarray:
    bits = _bits(np.array(numbers, np.uint64), width)
    return to_rows(np.broadcast_to(bits, (LANES, *bits.shape)))


def rows_of(lanes: Sequence[bytes], width: int) -> np.ndarray:
    """Each lane's bytes, padded to whole words, as rows by ``[word, bit]``."""
    given = np.frombuffer(b"".join(lanes), np.uint8).reshape(LANES, -1)
    given = np.pad(given, ((0, 0), (0, -given.shape[1] % (width // 8))))
    return to_rows(np.unpackbits(given, axis=1, bitorder="little").reshape(LANES, -1, width))


def bytes_of(rows: np.ndarray) -> list[bytes]:
    """For each lane."""
    return [np.packbits(bits, bitorder="little").tobytes() for bits in from_rows(rows)]


class Subject(ABC):
    verilog: Verilog
    #: What the names of the pins of its two streams start with.
    takes: str
    gives: str
    #: The beats that it gives in a trace.
    answers: int
    #: The bits of its ``random`` port.
    random_bits = 0

    def __init__(self, *, masks_off: bool) -> None:
        self.masks_off = masks_off

    @abstractmethod
    def unit_of(self, place: Place) -> str:
        """The unit whose count has the toggles of a module."""

    def shared_ports(self) -> dict[str, int]:
        """The inputs that have all their shares side by side, and how many those are."""
        return {}

    @abstractmethod
    def beats(self, generator: np.random.Generator) -> Beats: ...

    @abstractmethod
    def check(self, answers: np.ndarray) -> None:
        """Make sure that the traces were of the real work, from the rows that were given."""

    def wait(self, machine: Machine) -> Cycles[None]:
        """Until a trace can begin."""
        machine.set(f"{self.gives}ready", True)
        yield from machine.until(f"{self.takes}ready")

    def run(self, machine: Machine, generator: np.random.Generator) -> Cycles[None]:
        """A trace in each lane."""
        beats, answers, taken, tail = self.beats(generator), [], 0, _TAIL_CYCLES
        while tail:
            offering = taken < len(next(iter(beats.values())))
            machine.set(f"{self.takes}valid", offering)
            for field, rows in beats.items():
                machine.set(self.takes + field, rows[taken] if offering else False)
            yield
            ready = machine.is_high(f"{self.takes}ready")
            taken += ready and offering
            tail -= ready and len(answers) == self.answers
            if machine.is_high(f"{self.gives}valid"):
                answers.append(machine.get(f"{self.gives}data"))
        self.check(np.stack(answers))


class CoreSubject(Subject):
    """Decapsulation of the first known answer, with its own secrets or with random ones."""

    bus = DEFAULT_BUS
    takes, gives = "s_axis_t", "m_axis_t"

    def __init__(
        self,
        design: Design,
        known: dict[str, bytes] | None = None,
        *,
        masks_off: bool,
        set: str | None = None,
    ) -> None:
        super().__init__(masks_off=masks_off)
        (self._operation,) = design.sets[set_named(set, design.sets)]
        self.verilog = emit(design, self.bus)
        self._command = command_for(self._operation, design.operations)
        self._known = known or model_record(catalog.find(self._operation.set)).values
        self.answers = 1 + sum(field.size for field in self._operation.results) // WORD_BYTES

    def unit_of(self, place: Place) -> str:
        if _CORE in place:
            place = place[place.index(_CORE) :]
        elif self.bus != DEFAULT_BUS and place:
            return "bus"
        # The two halves' copies of a unit count as one.
        names = [name for name in place[1:] if name != "engine"]
        if names and names[0].startswith(DOMAIN_PREFIX):
            return ".".join(["shares", *names[1:2]])
        return names[0] if names else "ports"

    def _packets(self, generator: np.random.Generator) -> list[list[bytes]]:
        """For each lane."""
        masks, lanes = bytes if self.masks_off else generator.bytes, []
        for lane in range(LANES):
            key = self._known["sk"]
            if lane % 2:
                key = with_random_secrets(self._operation, key, generator.bytes)
            operands = key, self._known["ct"]
            lanes.append([self._command, *split_operands(self._operation, operands, masks)])
        return lanes

    def beats(self, generator: np.random.Generator) -> Beats:
        packets = list(zip(*self._packets(generator), strict=True))
        words = [word for lanes in packets for word in to_words(lanes[0])]
        return {
            "data": np.concatenate([rows_of(lanes, WORD_BITS) for lanes in packets]),
            "keep": public_rows([word.keep for word in words], WORD_BYTES),
            "last": public_rows([word.last for word in words], 1),
        }

    def check(self, answers: np.ndarray) -> None:
        for lane, both in enumerate(bytes_of(answers[1:])):
            half = len(both) // 2
            (secret,) = join_results(self._operation, [both[:half], both[half:]])
            if (secret == self._known["ss"]) != (lane % 2 == 0):
                raise ProtocolError("the gates did not give the known answer to the true key alone")


class BlockSubject(Subject):
    """A few beats. The fixed class has zeros, the largest values, and then arbitrary ones.

    A message is all zeros, so that the comparison's outcome differs between the classes.
    """

    takes, gives = "i_", "o_"
    _BEATS = 4

    def __init__(self, design: Design, *, masks_off: bool) -> None:
        super().__init__(masks_off=masks_off)
        self.block: Any = design.create()
        self.verilog = convert(Pins(self.block), top_name(design))
        self.shares, self._folds = (
            int(design.options["shares"]),
            isinstance(self.block, MaskedFold),
        )
        self.answers = self.block.words if self._folds else self._BEATS
        self.random_bits = len(self.block.random)

    def unit_of(self, place: Place) -> str:
        names = [name for name in place[2:] if not name.startswith(DOMAIN_PREFIX)]
        return ".".join(["unit", *names])

    def shared_ports(self) -> dict[str, int]:
        return {self.takes + name: self.shares for name in self.block.secrets}

    def fields(self) -> Iterator[tuple[str, Sharing, int]]:
        """Each secret that the block takes, and its lanes."""
        for name, sharing in self.block.secrets.items():
            bits = len(self.block.i.payload[name].as_value())
            yield name, sharing, bits // (self.shares * sharing.bits)

    def _secrets(self, sharing: Sharing, lanes: int, generator: np.random.Generator) -> np.ndarray:
        shape = LANES, self._BEATS, lanes
        secrets = generator.integers(sharing.size, size=shape, dtype=np.uint64)
        fixed = np.random.default_rng(0).integers(sharing.size, size=shape[1:], dtype=np.uint64)
        fixed[0], fixed[1] = 0, sharing.size - 1
        secrets[::2] = 0 if self._folds else fixed
        return secrets

    def beats(self, generator: np.random.Generator) -> Beats:
        beats = {"last": public_rows(np.arange(self._BEATS)[::-1] == 0, 1)} if self._folds else {}
        for name, sharing, lanes in self.fields():
            shares = [self._secrets(sharing, lanes, generator)]
            for _ in range(1, self.shares):
                size = 1 if self.masks_off else sharing.share_size
                shares.append(
                    mask := generator.integers(size, size=shares[0].shape, dtype=np.uint64)
                )
                if sharing.additive:
                    shares[0] = (shares[0] + sharing.size - mask) % sharing.size
                else:
                    shares[0] = shares[0] ^ mask
            bits = _bits(np.stack(shares, axis=2), sharing.bits)
            beats[name] = to_rows(bits.reshape(LANES, self._BEATS, -1))
        return beats

    def check(self, answers: np.ndarray) -> None:
        bits = from_rows(answers)
        if (bits == bits[0]).all():
            raise ProtocolError("the gates gave the same shares in every trace")
