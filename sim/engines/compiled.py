"""The fast engine: CXXRTL, built from the emitted Verilog."""

import ctypes
import itertools
import os
import random
from collections import defaultdict
from collections.abc import Mapping
from ctypes import POINTER, c_char_p, c_int, c_uint32, c_uint64, c_void_p
from pathlib import Path

from ...hdl import Design
from ...platforms.verilog import Verilog, emit
from .compiler import EVERY_WIRE, Recipe, build_simulator
from .link import Link, Pulse, Waveform, Word, find_probes

__all__: list[str] = []

_OUTPUT_WORDS = 8192


class _Word(ctypes.Structure):
    _fields_ = [(name, c_uint64) for name in (*Word._fields, "cycle")]


class _Item(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("chunks", c_void_p),
        *((name, c_uint64) for name in ("width", "depth", "is_state")),
    ]

    @property
    def word_bytes(self) -> int:
        return -(-self.width // 32) * 4


class _Run(ctypes.Structure):
    _fields_ = [
        ("input", POINTER(_Word)),
        ("input_size", c_uint64),
        ("output", POINTER(_Word)),
        ("output_size", c_uint64),
        ("stalls", c_char_p),
        *((name, c_uint64) for name in ("stalls_size", "cycles", "until_packet")),
        ("entropy", POINTER(c_uint32)),
        *((name, c_uint64) for name in ("entropy_size", "taken", "given", "drawn", "cycle")),
    ]


def _load(path: Path) -> ctypes.CDLL:
    library = ctypes.CDLL(str(path))
    library.bench_create.restype = c_void_p
    for name, result, *arguments in (
        ("destroy", c_int),
        ("item", POINTER(_Item), c_uint64),
        ("keep_writes", None),
        ("add_probe", None, c_char_p),
        ("probe_count", c_uint64, c_uint64),
        ("watch_registers", None),
        ("toggles", c_uint64),
        ("open_vcd", c_int, c_char_p),
        ("trace", None, c_char_p),
        ("pulse", None, c_int, c_int, c_int),
        ("run", c_int, POINTER(_Run)),
    ):
        function = getattr(library, f"bench_{name}")
        function.restype, function.argtypes = result, [c_void_p, *arguments]
    return library


class VerilogLink(Link):
    """Runs any Verilog whose top module has a core's pins."""

    def __init__(self, verilog: Verilog, waveform: Waveform | None = None) -> None:
        super().__init__()
        recipe = EVERY_WIRE if waveform and waveform.signals else Recipe()
        self._library = _load(build_simulator(verilog.text, verilog.top, recipe))
        self._bench = self._library.bench_create()
        self._output = (_Word * _OUTPUT_WORDS)()

        pointers = (self._library.bench_item(self._bench, n) for n in itertools.count())
        self._items = [pointer.contents for pointer in itertools.takewhile(bool, pointers)]
        names = {item.name.decode().replace(" ", "."): item.name for item in self._items}
        self._probes, self.has_abort = find_probes(names), "abort" in names
        for name in self._probes.values():
            self._library.bench_add_probe(self._bench, names[name])
        if waveform:
            traced = waveform.select(names)
            if self._library.bench_open_vcd(self._bench, os.fsencode(waveform.path)):
                raise OSError(f"cannot write {waveform.path}")
            for name in traced:
                self._library.bench_trace(self._bench, names[name])

    def _run(self, cycles: int, until_packet: bool, words: list[Word]) -> int:
        end, violation = self.cycle + cycles, 0
        offered = (_Word * len(words))(*words)
        taken = 0
        while True:  # once for each buffer of output
            rest = ctypes.cast(ctypes.byref(offered, taken * ctypes.sizeof(_Word)), POINTER(_Word))
            run = _Run(rest, len(offered) - taken, self._output, _OUTPUT_WORDS, self.stalls)
            run.stalls_size, run.cycles, run.until_packet = (
                len(self.stalls),
                end - self.cycle,
                until_packet,
            )
            run.entropy = (c_uint32 * len(self.entropy))(*self.entropy)
            run.entropy_size = len(self.entropy)
            violation = self._library.bench_run(self._bench, run)
            del self.entropy[: run.drawn]
            self.taken += [word.cycle for word in offered[taken : taken + run.taken]]
            self.given += [
                (w.cycle, Word(w.data, w.keep, bool(w.last), bool(w.secret)))
                for w in self._output[: run.given]
            ]
            self.cycle, taken = run.cycle, taken + run.taken
            if violation or until_packet or run.given < _OUTPUT_WORDS:
                return violation

    def _pulse(self, pin: Pulse) -> None:
        self._library.bench_pulse(self._bench, *(pin is each for each in Pulse))
        self.cycle += 1

    def probe_counts(self) -> dict[str, int]:
        return {
            name: self._library.bench_probe_count(self._bench, n)
            for n, name in enumerate(self._probes)
        }

    def count_toggles(self) -> None:
        """From now on, add each flip-flop and RAM output that changes to ``toggles``."""
        self._library.bench_watch_registers(self._bench)

    @property
    def toggles(self) -> int:
        return self._library.bench_toggles(self._bench)

    def close(self) -> None:
        bench, self._bench = self._bench, None
        if bench and self._library.bench_destroy(bench):
            raise OSError("the waveform could not be written whole")

    def state(self) -> dict[str, bytes]:
        """Every register and RAM, by name."""
        state: dict[str, bytes] = {}
        for item in self._items:
            if item.is_state:
                contents = ctypes.string_at(item.chunks, item.word_bytes * item.depth)
                state[item.name.decode()] = state.get(item.name.decode(), b"") + contents
        return state

    def overwrite(self, state: Mapping[str, bytes]) -> None:
        """Set some registers and RAMs, which are given as :meth:`state` gives them."""
        rest = dict(state)
        for item in self._items:
            if item.is_state and (name := item.name.decode()) in rest:
                size = item.word_bytes * item.depth
                ctypes.memmove(item.chunks, rest[name], min(size, len(rest[name])))
                rest[name] = rest[name][size:]
        self._library.bench_keep_writes(self._bench)

    def scramble(self, seed: int) -> None:
        """Give every register and RAM word a random value, as power-up may."""
        generator, state = random.Random(seed), defaultdict(bytes)
        for item in self._items:
            if item.is_state:
                words = (generator.getrandbits(item.width) for _ in range(item.depth))
                contents = b"".join(word.to_bytes(item.word_bytes, "little") for word in words)
                state[item.name.decode()] += contents
        self.overwrite(state)


class CompiledLink(VerilogLink):
    def __init__(self, design: Design, waveform: Waveform | None = None) -> None:
        super().__init__(emit(design), waveform)
