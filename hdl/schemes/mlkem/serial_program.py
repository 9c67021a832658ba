"""ML-KEM's three algorithms for the serial datapath, which does one thing at a time."""

from collections.abc import Iterator, Sequence

from ...program.builder import Program
from ...program.names import MOVER, SELECT
from ...program.values import Bytes
from ...serial.calculator import Op
from ...serial.fields import Form
from ...stream.protocol import Status
from ...stream.steps import Step, start, wait_for
from ...symmetric.sponge import SHA3_256, SHA3_512, SHAKE128, SHAKE256
from ..lattice.parameters import SEED_BYTES
from .parameters import Parameters

CALCULATOR = "calculator"


def _calculate(op: Op, **command: int) -> Step:
    return start(CALCULATOR, op=op, **command)


class SerialMlKem(Program):
    """A product's left factor is loaded times R, which the multiplication takes out again."""

    def __init__(self, parameters: Parameters) -> None:
        self._p, k, self.secret_key = parameters, parameters.k, parameters.transform.secret_key
        self._whole, self._r = parameters.ring.modulus.bits, parameters.ring.modulus.montgomery(1)
        # The calculator's polynomials: t; s and later y; and two for work in hand.
        self._t, self._secret = range(k), range(k, 2 * k)
        self._term, self._sum = 2 * k, 2 * k + 1

    def keygen(self, coins: Bytes) -> None:
        d, z = coins.split(SEED_BYTES)
        seeds = self.hash(SHA3_512, d, 2 * SEED_BYTES, suffix=bytes([self._p.k]))
        self.accept()
        rho, sigma = seeds.split(SEED_BYTES)
        rho = self.declassify(rho, "it ends the public key")
        self._transformed_noise(sigma, [*self._secret, *self._t])
        for i, t in enumerate(self._t):
            self._row(rho, [(j, i) for j in range(self._p.k)], t, add=True)
            self.give(self._public([t]))
        self.give(rho)
        self.give(Bytes.join(self._store(s, self._whole) for s in self._secret), along=True)
        self.give(pk := self._public(self._t) + rho, along=True)
        self.give(self.hash(SHA3_256, pk, SEED_BYTES, along=True), z)

    def encaps(self, pk: Bytes, m: Bytes) -> None:
        h, rho = self._take_public_key(pk, Form.CHECKED)
        unreduced = self.declassify(self.flag(CALCULATOR, "refused", m), "it is of the public key")
        self.refuse_if(unreduced, Status.BAD_KEY)
        self.run(wait_for(CALCULATOR))
        self.accept()
        key, r = self.hash(SHA3_512, m + h, 2 * SEED_BYTES).split(SEED_BYTES)
        for part in self._encrypt(rho, m, r):
            self.give(self.declassify(part, "it is the ciphertext"))
        self.give(key)

    def decaps(self, sk: Bytes, ct: Bytes) -> None:
        p = self._p
        secret, pk, h, z = self.key_fields(sk)
        *u, v = parts = ct.split(*[p.packed(p.du)] * p.k)
        for s, part in zip(self._secret, secret.chunks(p.k), strict=True):
            self._load(s, part, factor=-self._r)
        digest, rho = self._take_public_key(pk, Form.WHOLE)
        self.refuse_if(self.differs(h, digest), Status.BAD_KEY)
        self.accept()

        for j, s in enumerate(self._secret):
            self._load(self._term, u[j])
            self._transform(Op.NTT, self._term)
            self.run(_calculate(Op.MULTIPLY, target=self._sum, left=s, right=self._term, add=j > 0))
        self._transform(Op.INTT, self._sum)
        self._load(self._sum, v, add=True)
        m = self.keep(self._store(self._sum, 1))

        key, r = self.hash(SHA3_512, m + h, 2 * SEED_BYTES).split(SEED_BYTES)
        for made, given in zip(self._encrypt(rho, m, r), parts, strict=True):
            self.compare(given, made)
        self.give(key, sink=SELECT, meets=self.hash(SHAKE256, z + ct, SEED_BYTES))

    def check_key(self, secret_key: Bytes) -> None:
        _, pk, h, _ = self.key_fields(secret_key)
        self.refuse_if(self.differs(h, self.hash(SHA3_256, pk, SEED_BYTES)), Status.BAD_KEY)

    def _take_public_key(self, pk: Bytes, form: Form) -> tuple[Bytes, Bytes]:
        """Gives its hash, and rho."""
        h, (t, rho) = self.hash(SHA3_256, pk, SEED_BYTES), pk.split(self._p.vector_bytes)
        for slot, part in zip(self._t, t.chunks(self._p.k), strict=True):
            self._load(slot, part, along=True, form=form, factor=self._r)
        return h, rho

    def _encrypt(self, rho: Bytes, m: Bytes, r: Bytes) -> Iterator[Bytes]:
        """Each polynomial of the ciphertext, which must be used before the next is made."""
        p, k, total = self._p, self._p.k, self._sum
        self._transformed_noise(r, self._secret)
        for i in range(k):
            self._row(rho, [(i, j) for j in range(k)], total, add=False)
            self._transform(Op.INTT, total)
            self._noise(r, k + i, p.eta2, total, add=True)
            yield self._store(total, p.du)
        for t, y in zip(self._t, self._secret, strict=True):
            self.run(_calculate(Op.MULTIPLY, target=total, left=t, right=y, add=t != self._t[0]))
        self._transform(Op.INTT, total)
        self._noise(r, 2 * k, p.eta2, total, add=True)
        self._load(total, m, add=True)
        yield self._store(total, p.dv)

    def _row(self, rho: Bytes, suffixes: Sequence[tuple[int, int]], target: int, add: bool) -> None:
        """A row of A or of its transpose, times the secret."""
        field = {"form": Form.UNIFORM, "bits": self._whole}
        entry = _calculate(Op.LOAD, target=self._term, factor=self._r, **field)
        for suffix, s in zip(suffixes, self._secret, strict=True):
            self.hash(SHAKE128, rho, 0, suffix=bytes(suffix), start=entry)
            self.run(_calculate(Op.MULTIPLY, target=target, left=self._term, right=s, add=add))
            add = True

    def _transformed_noise(self, seed: Bytes, slots: Sequence[int]) -> None:
        for nonce, slot in enumerate(slots):
            self._noise(seed, nonce, self._p.eta1, slot, add=False)
            self._transform(Op.NTT, slot)

    def _noise(self, seed: Bytes, nonce: int, eta: int, slot: int, add: bool) -> None:
        sample = _calculate(Op.LOAD, target=slot, form=Form.NOISE, bits=2 * eta, add=add)
        self.hash(SHAKE256, seed, 0, suffix=bytes([nonce]), start=sample)

    def _transform(self, op: Op, slot: int) -> None:
        self.run(_calculate(op, target=slot, left=slot))

    def _field(self, bits: int) -> dict[str, int]:
        return {"form": Form.WHOLE if bits == self._whole else Form.COMPRESSED, "bits": bits}

    def _load(self, slot: int, value: Bytes, *, along: bool = False, **how: int) -> None:
        field = self._field(8 * value.size // self._p.ring.n) | how
        load = _calculate(Op.LOAD, target=slot, **field) & wait_for(MOVER)
        self.send(CALCULATOR, value, along=along, start=load)

    def _store(self, slot: int, bits: int) -> Bytes:
        self.run(_calculate(Op.STORE, left=slot, **self._field(bits)) & wait_for(MOVER))
        return self.receive(CALCULATOR, self._p.packed(bits))

    def _public(self, slots: Sequence[int]) -> Bytes:
        t = Bytes.join(self._store(slot, self._whole) for slot in slots)
        return self.declassify(t, "it is the public key")
