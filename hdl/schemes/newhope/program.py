"""NewHope's three versions.

Its transforms have their coefficients in natural order, and it takes noise as bit-reversed. The
engine's NTT is the other way round, so polynomials are reversed on their way in and out.
"""

from ...program.algebra import Algebra, Held, Polynomial
from ...program.values import NOTHING, Bytes
from ...stream.packet import WORD_BYTES
from ...symmetric.chacha import CHACHA20
from ...symmetric.sponge import SHA3_256, SHAKE256
from ..lattice.parameters import SEED_BYTES
from ..lattice.transform import TransformProgram
from ..lattice.units import MESSAGE
from .parameters import KEY_BITS, RUN, V_BITS, Parameters

#: The unit that makes key bits of a polynomial, and the one that helps it with hints.
KEY, RECONCILER = "key", "reconciler"


class _RingLwe(Algebra):
    """What all versions do with polynomials."""

    _p: Parameters

    def _noise_digests(self, seed: Bytes, nonce: int) -> Bytes:
        runs, size = range(self._p.ring.n // RUN), RUN * 2 * self._p.eta // 8
        return Bytes.join(
            self.hash(SHAKE256, seed, size, suffix=bytes([nonce, run])) for run in runs
        )

    def _sample(self, seed: Bytes, count: int) -> tuple[list[Held], Polynomial, list[Polynomial]]:
        """The secret, held; the error, which must be reversed when it is used; and more noise."""
        digests = [self._noise_digests(seed, nonce) for nonce in range(count)]
        noise = [self.noise(digest) for digest in digests]
        s, e = (self.ntt(self.reverse(polynomial)) for polynomial in noise[:2])
        return list(self.hold([self.reverse(s)])), e, noise[2:]

    def _encoded_sample(self, seed: Bytes, s: list[Held], e: Polynomial) -> Bytes:
        return self.encode(self.dot(self.uniform(seed), s) + self.reverse(e), self._whole)

    def _times(self, encoded: Bytes, s: list[Held]) -> Polynomial:
        return self.intt(self.reverse(self.dot([self.decode(encoded, along=True)], s)))

    def _keys(self, seed: Bytes, noise_seed: Bytes) -> tuple[Bytes, Bytes]:
        self.accept()
        seed = self.declassify(seed, "it ends the public key")
        s, e, _ = self._sample(noise_seed, 2)
        secret = self.encode(s[0].polynomial, self._whole)
        b = self.declassify(self._encoded_sample(seed, s, e), "it is the public key")
        return b + seed, secret

    def _sender_share(self, pk: Bytes, noise_seed: Bytes) -> tuple[Bytes, Polynomial]:
        """u, and b s' + e''."""
        b, seed = pk.split(self._p.polynomial_bytes)
        s, e, (last,) = self._sample(noise_seed, 3)
        product = self._times(b, s)
        return self._encoded_sample(seed, s, e), product + last

    def _receiver_share(self, secret: Bytes, u: Bytes) -> Polynomial:
        return self._times(u, list(self.hold([self.decode(secret)])))

    def _key_bits(self, polynomial: Polynomial) -> Bytes:
        self.feed(KEY, polynomial, key := self.receive(KEY, SEED_BYTES))
        return key


class _Encryption(_RingLwe):
    def _seeds(self, coins: Bytes, domain: int) -> list[Bytes]:
        return self.hash(SHAKE256, coins, 2 * SEED_BYTES, prefix=bytes([domain])).split(SEED_BYTES)

    def encrypt(self, pk: Bytes, m: Bytes, r: Bytes) -> Bytes:
        u, share = self._sender_share(pk, r)
        mu = self.convert(MESSAGE, Bytes.join([m] * (self._p.ring.n // KEY_BITS)), bits=1)
        # A 1 stands for half of q rounded up, and NewHope adds the half rounded down.
        return u + self.encode(share - mu, V_BITS)

    def decrypt(self, secret: Bytes, c: Bytes) -> Bytes:
        u, v = c.split(self._p.polynomial_bytes)
        return self._key_bits(self._receiver_share(secret, u) - self.decode(v))


class Cca(_Encryption, TransformProgram):
    def __init__(self, parameters: Parameters) -> None:
        super().__init__(parameters.ring, parameters.transform)
        self._p = parameters

    def keygen(self, coins: Bytes) -> None:
        drawn, z = coins.split(SEED_BYTES)
        self._give_keys(*self._keys(*self._seeds(drawn, 1)), z)


class _Exchange(_RingLwe):
    def __init__(self, parameters: Parameters) -> None:
        super().__init__(parameters.ring)
        self._p, self.secret_key = (
            parameters,
            [parameters.secret_modulo_q(parameters.polynomial_bytes)],
        )


class Cpa(_Encryption, _Exchange):
    def keygen(self, coins: Bytes) -> None:
        self.give(*self._keys(*self._seeds(coins, 1)))

    def encaps(self, pk: Bytes, coins: Bytes) -> None:
        m, noise_seed = self._seeds(coins, 2)
        self.accept()
        ct = self.declassify(self.encrypt(pk, m, noise_seed), "it is the ciphertext")
        u, v = ct.split(self._p.polynomial_bytes)
        self.give(u)
        self.give(v, self.hash(SHAKE256, m, SEED_BYTES))

    def decaps(self, sk: Bytes, ct: Bytes) -> None:
        m = self.decrypt(sk, ct)
        self.accept()
        self.give(self.hash(SHAKE256, m, SEED_BYTES))


class Usenix(_Exchange):
    def keygen(self, coins: Bytes) -> None:
        drawn, noise_seed = coins.split(SEED_BYTES)
        self.give(*self._keys(self.hash(SHA3_256, drawn, SEED_BYTES), noise_seed))

    def encaps(self, pk: Bytes, coins: Bytes) -> None:
        self.accept()
        u, share = self._sender_share(pk, coins)
        key = self._key_bits(share)
        self.give(self.declassify(u, "it is the ciphertext"))
        dither = self.hash(CHACHA20, coins, SEED_BYTES, suffix=(3).to_bytes(WORD_BYTES, "big"))
        hints = NOTHING
        for bits in dither.chunks(len(dither.words)):  # a random bit for each byte of hints
            self.send(f"{RECONCILER}.dither", bits)
            hints += self.keep(self.receive(f"{RECONCILER}.hints_out", 8 * WORD_BYTES))
        self.give(self.declassify(_interleaved(hints, 4), "they are the ciphertext"))
        self.give(self.hash(SHA3_256, key, SEED_BYTES))

    def decaps(self, sk: Bytes, ct: Bytes) -> None:
        u, hints = ct.split(self._p.polynomial_bytes)
        key = self._key_bits(self._receiver_share(sk, u))
        self.accept()
        # A key bit has a hint in each quarter.
        self.send(f"{RECONCILER}.hints_in", _interleaved(hints, len(hints.words) // 4))
        self.give(self.hash(SHA3_256, key, SEED_BYTES))

    def _noise_digests(self, seed: Bytes, nonce: int) -> Bytes:
        size = self._p.packed(2 * self._p.eta)
        return self.hash(CHACHA20, seed, size, suffix=nonce.to_bytes(WORD_BYTES, "little"))


def _interleaved(value: Bytes, stride: int) -> Bytes:
    return Bytes.join(Bytes(value.words[first::stride]) for first in range(stride))
