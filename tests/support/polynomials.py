"""Polynomials as beats, and arithmetic that owes nothing to a transform."""

import random

from support.streams import join, split


def random_polynomials(n, q, count, seed=0):
    """The first is all q - 1, and the rest favour the edges."""
    generator = random.Random(seed)

    def coefficient():
        return generator.choice([0, 1, q - 1, *(generator.randrange(q) for _ in range(7))])

    return [[q - 1] * n] + [[coefficient() for _ in range(n)] for _ in range(count - 1)]


def to_beats(f, bits, lanes, settings=0):
    return [
        join(f[n : n + lanes], bits) | settings << bits * lanes for n in range(0, len(f), lanes)
    ]


def from_beats(beats, bits, lanes, n):
    values = [value for beat in beats for value in split(beat, bits, lanes)]
    return [values[start : start + n] for start in range(0, len(values), n)]


def schoolbook(f, g, q):
    """The product modulo X^n + 1."""
    n = len(f)
    return [sum(f[i] * g[j - i] * (-1 if i > j else 1) for i in range(n)) % q for j in range(n)]


def to_words(fields, bits):
    return split(join(fields, bits), 64, len(fields) * bits // 64)
