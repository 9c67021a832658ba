"""Welch's t-test between two classes of traces, from running sums."""

import threading
from statistics import NormalDist

import numpy as np

__all__: list[str] = []

#: The chance that a set with no leak has a point over the threshold.
_FALSE_ALARM = 1e-5


def threshold(points: int) -> float:
    """The usual 4.5 for one point, raised by Bonferroni's correction for more."""
    return max(4.5, -NormalDist().inv_cdf(_FALSE_ALARM / (2 * points)))


class Moments:
    """Takes no more memory for more traces. Order 1 compares means, and order 2 variances."""

    _lock = threading.Lock()  # of the class, so that sums can be sent between processes

    def __init__(self, order: int) -> None:
        self._order = order
        #: By first cycle, the sums by ``[power - 1, cycle, unit, class]``.
        self._sums: dict[int, np.ndarray] = {}
        self._counts = np.zeros(2)

    def add(self, cycle: int, samples: np.ndarray) -> None:
        """``samples`` is indexed ``[cycle, unit, trace]``. Even traces are in the first class."""
        values = samples.astype(float)
        power, sums = np.ones_like(values), []
        for _ in range(2 * self._order):
            power *= values
            sums.append(np.stack([power[..., n::2].sum(axis=-1) for n in (0, 1)], axis=-1))
        with self._lock:
            self._sums[cycle] = self._sums.get(cycle, 0) + np.stack(sums)
            if cycle == 0:
                self._counts += (values.shape[-1] + 1) // 2, values.shape[-1] // 2

    def merge(self, other: "Moments") -> None:
        self._counts += other._counts
        for cycle, sums in other._sums.items():
            self._sums[cycle] = self._sums.get(cycle, 0) + sums

    def t(self) -> np.ndarray:
        """By ``[cycle, unit]``. It is infinite where each class is constant, but they differ."""
        return np.concatenate([self._t(self._sums[cycle]) for cycle in sorted(self._sums)])

    def _t(self, sums: np.ndarray) -> np.ndarray:
        mean, square, *higher = sums / self._counts
        variance = square - mean**2
        if higher:
            cube, fourth = higher
            kurtosis = fourth - 4 * cube * mean + 6 * square * mean**2 - 3 * mean**4
            # The second term is the variance's own, which is all there is for a fair coin.
            spread = kurtosis - variance**2 * (self._counts - 3) / (self._counts - 1)
            mean, variance = variance, spread
        difference = mean[..., 0] - mean[..., 1]
        error = np.sqrt((np.maximum(variance, 0) / (self._counts - 1)).sum(axis=-1))
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(np.abs(difference) < 1e-9, 0, difference / error)
