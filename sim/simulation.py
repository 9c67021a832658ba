"""A simulated core behind the host driver."""

import secrets
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import Any, Self

from ..hdl import Design, InputError, catalog
from ..hdl.errors import require_choice
from ..platforms.files import check_writable, replacing
from .engines import DEFAULT_ENGINE, ENGINES
from .engines.link import Waveform
from .host import Host, SecretKey
from .sets import set_named

__all__ = ["Simulation"]


def require_core(design: Design) -> None:
    if not design.operations:
        raise InputError(
            f"{design.name} is a building block, with no operations; `pqhdl list` has the cores"
        )


class Simulation(Host):
    """A core, out of reset, whose operations can be called on bytes.

    ``design`` is a name or comes from ``catalog.design``. ``engine`` is ``"cxxrtl"`` or
    ``"amaranth"``. A waveform of the ports, and of the signals that match the patterns in
    ``vcd_signals``, is written to ``vcd`` on ``close`` or at the end of a ``with`` block.
    ``set`` is the parameter set of each call that names none. ``entropy(size)`` gives the bytes
    for a core's entropy port.

    ``profile[operation][unit]`` has the unit's ``busy`` and ``stalled`` cycles in the latest run.
    """

    def __init__(
        self,
        design: Design | str,
        *,
        set: str | None = None,
        engine: str = DEFAULT_ENGINE,
        vcd: str | PathLike[str] | None = None,
        vcd_signals: Iterable[str] = (),
        entropy: Callable[[int], bytes] = secrets.token_bytes,
    ) -> None:
        self.design = catalog.design(design) if isinstance(design, str) else design
        require_core(self.design)
        set = None if set is None else set_named(set, self.design.sets)
        require_choice("the engine", engine, list(ENGINES))
        self.profile: dict[str, dict[str, dict[str, int]]] = {}
        with ExitStack() as resources:
            waveform = None
            if vcd is not None:
                check_writable(Path(vcd), folder=False)
                waveform = Waveform(
                    resources.enter_context(replacing(Path(vcd))), tuple(vcd_signals)
                )
            self._link = ENGINES[engine](self.design, waveform)
            resources.callback(self._link.close)
            self._link.reset()
            self._resources = resources.pop_all()
        self._closed, self._entropy, design = False, entropy, self.design
        ports = {"slots": design.slots, "entropy_port": design.has_entropy_port}
        super().__init__(self._link, design.operations, set, **ports)

    def call(self, name: str, *operands: SecretKey | None, **settings: Any) -> list[bytes]:
        self._require_open()
        before = self._link.probe_counts()
        results = super().call(name, *operands, **settings)
        units = self.profile[name] = {}
        for probe, count in self._link.probe_counts().items():
            unit, _, kind = probe.rpartition("_")
            units.setdefault(unit, {})[kind] = count - before[probe]
        return results

    def exchange(self, name: str, packets: Sequence[bytes], **settings: Any) -> list[bytes]:
        if self.design.has_entropy_port:
            fields = self._operation(name, settings.get("set"), settings.get("slot")).operands
            asked = (
                f.size for f, given in zip(fields, packets, strict=False) if f.random and not given
            )
            self._link.offer_entropy(sum(asked), self._entropy)
        return super().exchange(name, packets, **settings)

    def zeroize(self) -> None:
        """Pulse the ``zeroize`` pin, which empties every slot. The next call waits for the wipe."""
        self._pulse(self._link.zeroize)

    def abort(self) -> None:
        """The same, but it keeps the slots' keys."""
        self._pulse(self._link.abort if self.design.slots else self._link.zeroize)

    def _pulse(self, pulse: Callable[[], None]) -> None:
        self._require_open()
        # If this itself is interrupted, the simulator is left in the middle of a cycle.
        unfinished, self._unfinished = self._unfinished, "zeroize"
        pulse()
        self._unfinished = unfinished

    def close(self) -> None:
        self.__exit__(None, None, None)

    def _require_open(self) -> None:
        if self._closed:
            raise InputError("this simulation is closed")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        self._closed = True
        self._resources.__exit__(*error)
