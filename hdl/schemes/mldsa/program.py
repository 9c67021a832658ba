"""ML-DSA, as in FIPS 204."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count, islice

from ...program.algebra import Algebra, Held, Polynomial, Stored
from ...program.names import DECODER, ENCODER
from ...program.packets import KeyField
from ...program.values import NOTHING, Bytes, Flag
from ...stream.protocol import Status
from ...stream.steps import start, wait_for
from ...symmetric.sponge import SHAKE256
from ..lattice.parameters import SEED_BYTES
from .hints import Pass
from .parameters import BALL_DRAW, DIGEST_BYTES, RING, SECRET_DRAW, T0_BITS, Parameters, packed
from .rounding import Form, Task

SECRETS, BALL, CONTEXT, ATTEMPTS, SUM = "secrets", "ball", "context", "attempts", "sum"
HINTS, PACKER, UNPACKER = "hints", "hint_packer", "hint_unpacker"
#: The banks: of A and the transformed key, and of an attempt's y and w.
KEY, WORK = "key", "work"

#: The phase that begins an attempt, and its y, w and c tilde.
_Commitment = tuple[int, Sequence[Stored], Sequence[Stored], Bytes]


class MlDsa(Algebra):
    """``level`` is the set's place among the core's. Its ``expanders`` share A's columns.

    Signing makes A again for each attempt, unless it ``keeps_a``.
    """

    _digests_ahead = 1

    def __init__(
        self, p: Parameters, level: int, expanders: Sequence[str], *, keeps_a: bool
    ) -> None:
        super().__init__(RING)
        self._p, self._level, self._expanders, self._keeps_a = p, level, expanders, keeps_a
        rho, key, tr, *vectors = p.key_sizes
        self.secret_key = [
            KeyField("rho", rho),
            KeyField("k", key, secret=True),
            KeyField("tr", tr),
            KeyField("vectors", sum(vectors), secret=True),
        ]

    def keygen(self, coins: Bytes) -> None:
        """Algorithm 6."""
        k, l = self._p.k, self._p.l  # noqa: E741
        seeds = self._h(coins, 2 * SEED_BYTES + DIGEST_BYTES, suffix=bytes([k, l]))
        self.accept()
        rho, seed, key = seeds.split(SEED_BYTES, DIGEST_BYTES)
        pk = rho = self.declassify(rho, "it begins the public key")
        s = list(self._expand_s(seed, l + k))
        s1_hat = list(self.hold(self.ntt(self._unpack(part, along=True)) for part in s[:l]))
        rows, t = self._expand_a(pk), []
        self.give(pk)
        for i, (row, s2) in enumerate(zip(rows, s[l:], strict=True)):
            entry = self.apply(SUM, self.intt(self.dot(row, s1_hat)) + self._unpack(s2))
            t.append(self.store(WORK, i, entry))
            self.give(t1 := self.declassify(self._round(Task.T1, entry), "it is the public key"))
            pk += t1
        tr = self._h(pk, DIGEST_BYTES)
        self.phase()
        t0 = [self._round(Task.T0, self.apply(SUM, entry)) for entry in self.load(t, erase=True)]
        self.give(rho, key, tr, *s, *t0)

    def sign(self, sk: Bytes, coins: Bytes, context: Bytes, message: Bytes) -> None:
        """Algorithm 2."""
        self._sign(sk, coins, lambda tr: self._mu(tr, context, message))

    def sign_mu(self, sk: Bytes, coins: Bytes, mu: Bytes) -> None:
        self._sign(sk, coins, lambda _: mu)

    def verify(self, pk: Bytes, signature: Bytes, context: Bytes, message: Bytes) -> None:
        """Algorithm 3."""
        tr = self._h(pk, DIGEST_BYTES)
        self._verify(pk, signature, lambda: self._mu(tr, context, message))

    def verify_mu(self, pk: Bytes, signature: Bytes, mu: Bytes) -> None:
        self._verify(pk, signature, lambda: self.keep(mu))

    def load_key(self, secret_key: Bytes) -> None:
        super().load_key(secret_key)
        self.phase()  # the decoder must finish

    def check_key(self, secret_key: Bytes) -> None:
        p, (*_, s1, s2, _) = self._p, secret_key.split(*self._p.key_sizes[:-1])
        for part in (s1 + s2).chunks(p.l + p.k):
            self._check_secret(part)
        self.refuse_if(self._bad_key(), Status.BAD_KEY)

    def _check_secret(self, part: Bytes) -> None:
        self.store(WORK, 0, self.apply(SUM, self._unpack(part)))

    def _unpack_secret(self, part: Bytes) -> Polynomial:
        """An entry of s1 or s2, whose range the decoder checks."""
        return self._unpack(part)

    def _bad_key(self) -> Flag:
        return self._declared(DECODER, "failed", "it is 0 for every valid key")

    def _refusal(self) -> Flag:
        """Whether a norm has been out of bounds in this attempt."""
        return self._declared(ENCODER, "refused", "its chance does not depend on the key")

    def _sign(self, sk: Bytes, rnd: Bytes, mu_of: Callable[[Bytes], Bytes]) -> None:
        """Algorithm 7. An attempt ends with the first of its three checks that fails."""
        p, (rho, key, tr, *vectors) = self._p, sk.split(*self._p.key_sizes[:-1])
        a, s1, s2, t0 = self._store_key(rho, *vectors)
        self.refuse_if(bad_key := self._bad_key(), Status.BAD_KEY)
        mu = mu_of(tr)
        seed = self._h(key + rnd + mu, DIGEST_BYTES)

        masks = (self._h(seed + self.receive(ATTEMPTS, 2), packed(p.z_bits)) for _ in count())
        if self._keeps_a:
            attempt, y, w, c_tilde = self._commit_ahead(a, masks, mu)
        else:
            attempt, y, w, c_tilde = self._commit(rho, masks, mu)
        c_hat = self._challenge(c_tilde)

        def times_c(vector: Sequence[Stored]) -> Iterator[Polynomial]:
            return (self.intt(self.dot([entry], [c_hat])) for entry in self.load(vector))

        excess = self._declared(HINTS, "failed", "its chance does not depend on the key")
        worth_it = ~bad_key, ~self._declared(ATTEMPTS, "exhausted", "it is a count")
        self.phase()
        r = []
        for stored, entry, cs2 in zip(w, self.load(w), times_c(s2), strict=True):
            r.append(self.store(WORK, stored.slot, difference := self.apply(SUM, entry - cs2)))
            self._round(Task.LOW, difference)
        self.again(attempt, self._refusal(), *worth_it)

        sums = (self.apply(SUM, a + b) for a, b in zip(self.load(y), times_c(s1), strict=True))
        z = [self._respond(j, entry) for j, entry in enumerate(sums)]
        self.again(attempt, refused := self._refusal(), *worth_it)

        self.run(start(HINTS, task=Pass.COMPARE, level=self._level))
        for entry, ct0 in zip(self.load(r), times_c(t0), strict=True):
            self._round(Task.PARITY, self.apply(SUM, entry + ct0))
        if p.tau << T0_BITS - 1 >= p.gamma2:  # else c t0 cannot be too large
            for ct0 in times_c(t0):
                self._round(Task.BOUND, self.apply(SUM, ct0))
            self.again(attempt, self._refusal(), *worth_it)
        self.again(attempt, excess, *worth_it)

        self.refuse_if(refused, Status.RETRY)
        self.refuse_if(excess, Status.RETRY)
        self.give(c_tilde)
        self._give_response([encoded() for encoded in z])

    def _respond(self, j: int, entry: Polynomial) -> Callable[[], Bytes]:
        """Check entry ``j`` of z. What it gives has the encoding."""
        encoded = self._round(Task.Z, entry)
        return lambda: encoded

    def _commit(self, rho: Bytes, masks: Iterator[Bytes], mu: Bytes) -> _Commitment:
        """An attempt as far as its challenge. The hash makes y, then A, and then the challenge."""
        attempt = self._attempt()
        entries = [self._unpack(mask, along=True) for mask in list(islice(masks, self._p.l))]
        y, y_hat = self._store_y(entries), list(self.hold(map(self.ntt, entries)))
        products = self.times(self._expand_a(rho, repeats=True), y_hat)
        rows = [self._store_w(i, self.intt(product)) for i, product in enumerate(products)]
        w, w1 = zip(*rows, strict=True)
        return attempt, y, w, self._commitment_hash(mu, self.keep(Bytes.join(w1)))

    def _commit_ahead(self, a: Sequence[Stored], masks: Iterator[Bytes], mu: Bytes) -> _Commitment:
        """The same where A is kept. Each attempt makes the next one's y, beside its own w."""
        k, l = self._p.k, self._p.l  # noqa: E741

        def prepare(j: int) -> tuple[Stored, Stored]:
            entry = self._unpack(next(masks), along=True)
            plain = self.store(WORK, l + k + j, self.apply(SUM, entry))
            return plain, self.store(KEY, len(a) + l + 2 * k + j, self.ntt(entry))

        ready, ready_hat = zip(*map(prepare, range(l)), strict=True)
        attempt = self._attempt()
        y, y_hat = self._store_y(self.load(ready)), list(self.hold(self.load(ready_hat)))
        prepare(0)
        rows = []
        for i, product in enumerate(self.times(self._rows(self.load(a)), y_hat)):
            entry = self.intt(product)
            if i + 1 < l:  # while the NTT works
                prepare(i + 1)
            rows.append(self._store_w(i, entry))
            if i + 2 < l:  # until the hash is done with y
                self.keep(rows[-1][1])
        w, w1 = zip(*rows, strict=True)
        return attempt, y, w, self._commitment_hash(mu, Bytes.join(w1))

    def _attempt(self) -> int:
        attempt = self.phase()
        self.run(start(ATTEMPTS) & start(HINTS, task=Pass.RECORD, level=self._level))
        return attempt

    def _store_y(self, y: Sequence[Polynomial]) -> list[Stored]:
        return [self.store(WORK, j, self.apply(SUM, entry)) for j, entry in enumerate(y)]

    def _store_w(self, i: int, entry: Polynomial) -> tuple[Stored, Bytes]:
        """An entry of w, and its HighBits."""
        entry = self.apply(SUM, entry)
        return self.store(WORK, self._p.l + i, entry), self._round(Task.HIGH, entry)

    def _commitment_hash(self, mu: Bytes, w1: Bytes) -> Bytes:
        c_tilde = self._h(mu + w1, self._p.commitment)
        return self.declassify(c_tilde, "it is a hash of mu and of w1, which no key affects")

    def _give_response(self, z: Sequence[Bytes]) -> None:
        """The hints are packed while z leaves."""
        p, level = self._p, self._level
        self.run(start(HINTS, task=Pass.GIVE, level=level) & start(PACKER, level=level))
        h = self.declassify(self.receive(PACKER, p.omega + p.k), "it ends the signature")
        for part, word in zip(z, h.words, strict=False):
            self.give(self.declassify(part, "it has passed every check"))
            self.keep(Bytes((word,)))
        self.give(h)

    def _verify(self, pk: Bytes, signature: Bytes, mu_of: Callable[[], Bytes]) -> None:
        """Algorithm 8."""
        p, level, (rho, t1) = self._p, self._level, pk.split(SEED_BYTES)
        c_tilde, z, h = signature.split(p.commitment, p.l * packed(p.z_bits))
        z_hat = [self.ntt(self._unpack(part, margin=p.beta)) for part in z.chunks(p.l)]
        held = list(self.hold(z_hat))
        mu = mu_of()
        held.append(self._challenge(c_tilde))
        rows = self._expand_a(rho)
        self.send(UNPACKER, h + h, start=start(UNPACKER, level=level))
        self.run(start(HINTS, task=Pass.GIVE, level=level) & wait_for(UNPACKER))

        w1: list[Bytes] = []
        for row, part in zip(rows, t1.chunks(p.k), strict=True):
            product = self.dot([*row, self.ntt(self._unpack(part))], held)
            self.keep(Bytes.join(w1[-1:]))  # a row late, so that none waits for its part of t1
            w1.append(self._round(Task.USE_HINT, self.apply(SUM, self.intt(product))))
        differs = self.differs(c_tilde, self._h(mu + Bytes.join(w1), p.commitment))
        faults = (
            self._declared(unit, "failed", "it is of the signature") for unit in (DECODER, UNPACKER)
        )
        for fault in (differs, *faults):
            self.refuse_if(fault, Status.INVALID)

    def _h(self, message: Bytes, size: int, suffix: bytes = b"") -> Bytes:
        return self.hash(SHAKE256, message, size, suffix=suffix)

    def _declared(self, unit: str, member: str, reason: str) -> Flag:
        return self.declassify(self.flag(unit, member, NOTHING), reason)

    def _mu(self, tr: Bytes, context: Bytes, message: Bytes) -> Bytes:
        self.send(CONTEXT, context).closes = True
        prefix = self.declassify(self.receive(CONTEXT, None), "it is the context")
        return self._h(tr + prefix + message, DIGEST_BYTES)

    def _expand_s(self, seed: Bytes, total: int) -> Iterator[Bytes]:
        """Algorithm 33, each entry as the secret key has it. The hash keeps a digest ahead."""
        digests = (self._h(seed, SECRET_DRAW, suffix=n.to_bytes(2, "little")) for n in range(total))
        asked = list(islice(digests, self._digests_ahead))
        for _ in range(total):
            digest, *asked = [*asked, *islice(digests, 1)]
            self.send(SECRETS, NOTHING, meets=digest)
            self.run(start(SECRETS, bits=self._p.s_bits))
            yield self.keep(self.receive(SECRETS, packed(self._p.s_bits)))

    def _expand_a(self, rho: Bytes, *, repeats: bool = False) -> list[list[Polynomial]]:
        k, parts, rows = self._p.k, len(self._expanders), [[] for _ in range(self._p.k)]
        for n, unit in enumerate(self._expanders):
            columns = range(n * self._p.l // parts, (n + 1) * self._p.l // parts)
            entries = self.uniform(rho, k * len(columns), unit, grid=(k, columns), repeats=repeats)
            for place, entry in enumerate(entries):
                rows[place // len(columns)].append(entry)
        return rows

    def _rows(self, entries: Sequence[Polynomial]) -> list[list[Polynomial]]:
        return [list(entries[n : n + self._p.l]) for n in range(0, len(entries), self._p.l)]

    def _store_key(self, rho: Bytes, *vectors: Bytes) -> list[list[Stored]]:
        """Any of A that it keeps, and the transforms of s1, s2 and t0, which take turns with it."""
        p, entries = self._p, list(chain(*self._expand_a(rho))) if self._keeps_a else []
        parts = [
            part for v, n in zip(vectors, (p.l, p.k, p.k), strict=True) for part in v.chunks(n)
        ]
        unpackers = [self._unpack_secret] * (p.l + p.k) + [self._unpack] * p.k
        transforms = [self.ntt(unpack(part)) for unpack, part in zip(unpackers, parts, strict=True)]
        turns = [(n + 1) / len(each) for each in (entries, transforms) for n in range(len(each))]
        order = sorted(enumerate(entries + transforms), key=lambda item: turns[item[0]])
        stored = sorted((self.store(KEY, *item) for item in order), key=lambda each: each.slot)
        remaining = iter(stored)
        return [list(islice(remaining, n)) for n in (len(entries), p.l, p.k, p.k)]

    def _challenge(self, c_tilde: Bytes) -> Held:
        """Algorithm 29, transformed."""
        c = self.convert(BALL, self._h(c_tilde, BALL_DRAW), tau=self._p.tau)
        return next(self.hold([self.ntt(c)], self._p.l))

    def _unpack(self, value: Bytes, *, along: bool = False, margin: int = 0) -> Polynomial:
        return self.convert(
            DECODER, value, along=along, bits=8 * value.size // self._n, margin=margin
        )

    def _round(self, task: Task, polynomial: Polynomial) -> Bytes:
        return self.encode(polynomial, Form(task, self._p).bits, task=task, level=self._level)
