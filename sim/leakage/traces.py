"""Traces as a NumPy file, written as they are made."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ...platforms.files import check_writable, replacing

__all__: list[str] = []

_DTYPE = np.dtype("<u4")
#: NumPy pads a header to this, with room for the shape's numbers to grow.
_HEADER_BYTES = 128


class TraceFile:
    """An array indexed ``[trace, unit, cycle]``, in Fortran order so that it can grow by cycles."""

    def __init__(self, file: BinaryIO, traces: int) -> None:
        self._file, self._lock = file, threading.Lock()
        self._traces, self._units, self._cycles = traces, 0, 0

    def add(self, first_trace: int, first_cycle: int, samples: np.ndarray) -> None:
        """``samples`` is indexed ``[cycle, unit, trace]``."""
        cycles, units, traces = samples.shape
        with self._lock:
            self._units, self._cycles = units, max(self._cycles, first_cycle + cycles)
            rows = samples.astype(_DTYPE).reshape(-1, traces)
            for point, row in enumerate(rows, start=first_cycle * units):
                index = point * self._traces + first_trace
                self._file.seek(_HEADER_BYTES + index * _DTYPE.itemsize)
                self._file.write(row.tobytes())

    def finish(self) -> None:
        shape = self._traces, self._units, self._cycles
        self._file.seek(0)
        header = {"descr": _DTYPE.str, "fortran_order": True, "shape": shape}
        np.lib.format.write_array_header_1_0(self._file, header)


@contextmanager
def saving(path: Path | None, traces: int) -> Iterator[TraceFile | None]:
    if path is None:
        yield None
        return
    check_writable(path, folder=False)
    with replacing(path) as draft, draft.open("wb") as file:
        yield (trace_file := TraceFile(file, traces))
        trace_file.finish()
