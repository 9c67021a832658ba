"""SDitH v1.1, hypercube variant. Where its reference departs from the text, so does this."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate

import numpy as np

from .small_fields import Array, small_field

__all__: list[str] = []

#: m, k, w, d, t, tau, and the bytes of a seed.
_CATEGORIES = {
    "l1": (242, 126, 87, 1, 3, 17, 16),
    "l3": (376, 220, 114, 2, 3, 26, 24),
    "l5": (494, 282, 156, 2, 4, 34, 32),
}
DIMENSIONS = 8
LEAVES = 1 << DIMENSIONS
_COMMITMENT, _FIRST_HASH, _SECOND_HASH, _TREE = range(4)
_TAPE = 4096


def _array(data: bytes) -> Array:
    return np.frombuffer(data, np.uint8)


def _cut(data: bytes, *sizes: int) -> list[bytes]:
    return [data[end - size : end] for size, end in zip(sizes, accumulate(sizes), strict=True)]


class _Xof:
    def __init__(self, name: str, seed: bytes, order: int) -> None:
        self._shake, self._order = hashlib.new(name, seed), order
        self._used = 0

    def raw(self, size: int) -> bytes:
        self._used += size
        return self._shake.digest(self._used)[-size:]  # pyright: ignore[reportCallIssue]

    def elements(self, count: int) -> Array:
        """Over GF(251) it draws in chunks, until the last byte drawn is not one that it needs."""
        if self._order == 256:
            return _array(self.raw(count))
        drawn = np.zeros(0, np.uint8)
        while np.count_nonzero(drawn[:-1] < self._order) < count:
            drawn = np.append(drawn, _array(self.raw(count + count // 32)))
        return drawn[drawn < self._order][:count]


@dataclass(frozen=True)
class _Shares:
    """One row for each party. ``a``, ``b`` and ``c`` are in the extension."""

    s_a: Array
    q: Array
    p: Array
    a: Array
    b: Array
    c: Array


class Sdith:
    def __init__(self, name: str) -> None:
        _, category, field = name.split("-")
        self.m, self.k, self.w, self.d, self.t, self.tau, self.seed_bytes = _CATEGORIES[category]
        self.field = small_field(int(field.removeprefix("gf")))
        self._shake = "shake128" if category == "l1" else "shake256"

    @property
    def _witness_bytes(self) -> int:
        return self.k + 2 * self.w

    @property
    def _point_bytes(self) -> int:
        return 4 * self.d * self.t

    def signature_parts(self) -> dict[str, int]:
        """The bytes of each, in order."""
        seed, tau = self.seed_bytes, self.tau
        return {
            "salt": 2 * seed,
            "h2": 2 * seed,
            "paths": tau * DIMENSIONS * seed,
            "commitments": tau * 2 * seed,
            "aux": tau * (self._witness_bytes + 4 * self.t),
            "alpha": tau * self._point_bytes,
            "beta": tau * self._point_bytes,
        }

    def keygen(self, coins: bytes) -> tuple[bytes, bytes]:
        f, xof = self.field, self._xof(coins)
        values = iter(xof.elements(2 * _TAPE if f.order == 256 else _TAPE).tolist())
        raw = values if f.order == 256 else iter(xof.raw(_TAPE))
        s, q, p = map(
            np.concatenate, zip(*(self._block(raw, values) for _ in range(self.d)), strict=True)
        )
        seed = bytes(next(raw) for _ in range(self.seed_bytes))
        y = f.subtract(s[self.k :], f.dot(s[: self.k], self._matrix(seed)))
        public_key = seed + y.tobytes()
        return public_key, public_key + np.concatenate([s[: self.k], q, p]).tobytes()

    def _block(self, raw: Iterator[int], values: Iterator[int]) -> tuple[Array, Array, Array]:
        """S, Q without its leading 1, and P, by Lagrange's formula."""
        f, length, weight = self.field, self.m // self.d, self.w // self.d
        support: list[int] = []
        while len(support) < weight:
            if (position := next(raw)) < length and position not in support:
                support.append(position)
        x = np.array([next(filter(None, values)) for _ in support], np.uint8)
        points, roots = np.arange(length, dtype=np.uint8), np.array(support, np.uint8)
        distances = f.subtract(roots[None, :], points[:, None])
        scaled = f.multiply(x, f.invert(reduce(f.multiply, np.where(distances, distances, 1))))
        q = f.from_roots(roots)
        s, p = (f.dot(scaled, f.without_roots(poly, roots)) for poly in (f.from_roots(points), q))
        return s, q[:-1], p

    def sign(self, secret_key: bytes, message: bytes, coins: bytes) -> bytes:
        f, seed = self.field, self.seed_bytes
        public_key, witness = _cut(secret_key, seed + self.m - self.k, self._witness_bytes)
        salt, *roots = _cut(coins, 2 * seed, *[seed] * self.tau)
        trees = [self._tree(salt, e, {1: root}) for e, root in enumerate(roots)]
        aux, commitments, parties = [], [], []
        for e, tree in enumerate(trees):
            leaves = self._leaves(tree, bytes(self._witness_bytes + 4 * self.t))
            total = self._split(f.sum(leaves)[None])
            products = f.sum(f.extension_multiply(total.a, total.b), 1)
            wanted = np.append(_array(witness), products)
            drawn = np.append(f.sum(leaves)[: len(witness)], total.c)
            aux.append(f.subtract(wanted, drawn).tobytes())
            commitments.append(self._commit(salt, e, tree, aux[e]))
            leaves = self._leaves(tree, aux[e])
            parties.append(np.vstack([self._main_parties(leaves, LEAVES - 1), f.sum(leaves)]))

        h1 = self._hash(_FIRST_HASH, public_key[:seed], salt, *map(b"".join, commitments))
        alphas, betas, broadcasts = [], [], []
        for shares, check in zip(parties, self._checks(public_key, h1), strict=True):
            alpha, beta = (row[0] for row in check.opened(self._split(shares[-1:]), offsets=True))
            messages = check.messages(self._split(shares[:-1]), alpha, beta, offsets=False)
            alphas.append(alpha.tobytes())
            betas.append(beta.tobytes())
            broadcasts += [alphas[-1], betas[-1], messages.tobytes()]
        h2 = self._hash(_SECOND_HASH, message, salt, h1, *broadcasts)

        hidden = list(enumerate(self.hidden_leaves(h2)))
        paths = [trees[e][node] for e, leaf in hidden for node in _siblings(leaf)]
        unopened = [commitments[e][leaf] for e, leaf in hidden]
        aux = [bytes(len(aux[e])) if leaf == LEAVES - 1 else aux[e] for e, leaf in hidden]
        return b"".join([salt, h2, *paths, *unopened, *aux, *alphas, *betas])

    def verify(self, public_key: bytes, signature: bytes, message: bytes) -> bool:
        f, seed = self.field, self.seed_bytes
        salt, h2, *lists = _cut(signature, *self.signature_parts().values())
        if max(public_key[seed:] + b"".join(lists[2:])) >= f.order:
            return False
        paths, unopened, aux, alphas, betas = (
            _cut(part, *[len(part) // self.tau] * self.tau) for part in lists
        )
        hidden, commitments, parties = self.hidden_leaves(h2), [], []
        for e, leaf in enumerate(hidden):
            if leaf == LEAVES - 1 and any(aux[e]):
                return False
            given = dict(zip(_siblings(leaf), _cut(paths[e], *[seed] * DIMENSIONS), strict=True))
            tree = self._tree(salt, e, {1: bytes(seed), **given})
            commitments.append(self._commit(salt, e, tree, aux[e]))
            commitments[e][leaf] = unopened[e]
            parties.append(self._split(self._main_parties(self._leaves(tree, aux[e]), leaf)))

        h1 = self._hash(_FIRST_HASH, public_key[:seed], salt, *map(b"".join, commitments))
        broadcasts = []
        for e, check in enumerate(self._checks(public_key, h1)):
            alpha, beta = (_array(x[e]).reshape(self.d, self.t, 4) for x in (alphas, betas))
            first, second = (
                check.messages(parties[e], alpha, beta, offsets=flag) for flag in (False, True)
            )
            plain = _array(alphas[e] + betas[e] + bytes(4 * self.t))
            first_is_open = _bits(np.array(hidden[e]))[:, None]
            messages = np.where(first_is_open, first, f.subtract(plain, second))
            broadcasts += [alphas[e], betas[e], messages.tobytes()]
        return h2 == self._hash(_SECOND_HASH, message, salt, h1, *broadcasts)

    def hidden_leaves(self, h2: bytes) -> bytes:
        return self._xof(h2).raw(8 * self.tau)[::8]

    def _hash(self, domain: int, *parts: bytes) -> bytes:
        return hashlib.new(
            f"sha3_{16 * self.seed_bytes}", b"".join([bytes([domain]), *parts])
        ).digest()

    def _xof(self, seed: bytes) -> _Xof:
        return _Xof(self._shake, seed, self.field.order)

    def _matrix(self, seed: bytes) -> Array:
        return self._xof(seed).elements(self.k * (self.m - self.k)).reshape(self.k, -1)

    def _tree(self, salt: bytes, e: int, given: dict[int, bytes]) -> dict[int, bytes]:
        """Every node's seed, counted from 1. Those that are ``given`` stand as they are."""
        tree, size = dict(given), self.seed_bytes
        for node in range(1, LEAVES):
            children = self._hash(_TREE, salt, _indices(e, node), tree[node])
            tree.setdefault(2 * node, children[:size])
            tree.setdefault(2 * node + 1, children[size:])
        return tree

    def _commit(self, salt: bytes, e: int, tree: dict[int, bytes], aux: bytes) -> list[bytes]:
        return [
            self._hash(_COMMITMENT, salt, _indices(e, n), tree[LEAVES + n], aux * (n == LEAVES - 1))
            for n in range(LEAVES)
        ]

    def _leaves(self, tree: dict[int, bytes], aux: bytes) -> Array:
        witness, pair = self._witness_bytes, 2 * self._point_bytes
        padding = -witness % 4  # the reference draws its structure's alignment too
        size = witness + padding + pair + 4 * self.t
        drawn = np.stack([self._xof(tree[LEAVES + n]).elements(size) for n in range(LEAVES - 1)])
        last = self._xof(tree[2 * LEAVES - 1]).elements(pair).tobytes()
        drawn = np.delete(drawn, range(witness, witness + padding), axis=1)
        return np.vstack([drawn, _array(aux[:witness] + last + aux[witness:])])

    def _main_parties(self, leaves: Array, hidden: int) -> Array:
        """In each dimension, the one that does not hold the ``hidden`` leaf."""
        differs = _bits(np.arange(LEAVES) ^ hidden)
        return np.stack([self.field.sum(leaves[column]) for column in differs.T])

    def _split(self, rows: Array) -> _Shares:
        ends = accumulate([self.k, self.w, self.w, self._point_bytes, self._point_bytes])
        s_a, q, p, a, b, c = np.split(rows, list(ends), axis=1)
        q, p = (x.reshape(len(rows), self.d, -1) for x in (q, p))
        a, b = (x.reshape(len(rows), self.d, self.t, 4) for x in (a, b))
        return _Shares(s_a, q, p, a, b, c.reshape(len(rows), self.t, 4))

    def _checks(self, public_key: bytes, h1: bytes) -> Iterator["_Check"]:
        xof, shape = self._xof(h1), (self.tau, self.d, self.t, 4)
        points, weights = (
            xof.elements(self.tau * self._point_bytes).reshape(shape) for _ in range(2)
        )
        seed, y = public_key[: self.seed_bytes], _array(public_key[self.seed_bytes :])
        matrix = self._matrix(seed)
        vanishing = self.field.from_roots(np.arange(self.m // self.d, dtype=np.uint8))
        for r, epsilon in zip(points, weights, strict=True):
            powers = self.field.powers(r, len(vanishing))
            yield _Check(self, matrix, y, powers, epsilon, self.field.dot(vanishing, powers))


@dataclass(frozen=True)
class _Check:
    """One repetition's test that S Q = P F at the points r. ``offsets`` adds the constants."""

    scheme: Sdith
    matrix: Array
    y: Array
    powers: Array
    epsilon: Array
    f_at_r: Array

    def opened(self, shares: _Shares, *, offsets: bool) -> tuple[Array, Array]:
        f = self.scheme.field
        s_b = f.add(f.dot(shares.s_a, self.matrix), *[self.y] * offsets)
        s = np.hstack([shares.s_a, s_b]).reshape(len(s_b), self.scheme.d, -1)
        q = f.add(self._at_r(shares.q), *[self.powers[shares.q.shape[-1]]] * offsets)
        return f.add(f.extension_multiply(self.epsilon, q), shares.a), f.add(
            self._at_r(s), shares.b
        )

    def messages(self, shares: _Shares, alpha: Array, beta: Array, *, offsets: bool) -> Array:
        """A row of alpha, beta and v for each party."""
        f = self.scheme.field
        times = f.extension_multiply
        terms = f.add(
            times(times(self.epsilon, self.f_at_r), self._at_r(shares.p)),
            times(alpha, shares.b),
            times(beta, shares.a),
            *[f.negate(times(alpha, beta))] * offsets,
        )
        parts = *self.opened(shares, offsets=offsets), f.subtract(f.sum(terms, 1), shares.c)
        return np.hstack([part.reshape(len(part), -1) for part in parts])

    def _at_r(self, polys: Array) -> Array:
        dot, powers = self.scheme.field.dot, self.powers[: polys.shape[-1]]
        return np.stack([dot(polys[:, n], powers[:, n]) for n in range(self.scheme.d)], axis=1)


def _indices(e: int, index: int) -> bytes:
    return e.to_bytes(2, "little") + index.to_bytes(2, "little")


def _siblings(leaf: int) -> list[int]:
    return [(LEAVES + leaf) >> shift ^ 1 for shift in reversed(range(DIMENSIONS))]


def _bits(leaves: Array) -> Array:
    """Along a new last axis, the highest first."""
    return (leaves[..., None] >> np.arange(DIMENSIONS)[::-1] & 1).astype(bool)
