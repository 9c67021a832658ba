"""ML-KEM's three algorithms, as programs.

Three kinds of step run side by side, each kind in its own order: the polynomial engine's, the
sponge's, and the mover's. They wait only for each other's data.
"""

from collections.abc import Iterable, Iterator, Sequence

from ...poly.program import DECODER, ENCODER, NOISE, Polynomial, Program
from ...stream.sequencer import start, wait_for
from ...stream.slots import MOVER, Allocator, Slot, move, whole_words
from ...symmetric.sponge import SHA3_256, SHA3_512, SHAKE256, SpongeFunction
from .parameters import SEED_BYTES, Parameters

__all__: list[str] = []

# The units outside the polynomial engine, which are also the mover's sources and sinks.
HOST, HASH, MATRIX, VERDICT = "host", "hash", "matrix", "verdict"
RANGE_CHECK, HASH_CHECK, COMPARE, SELECT = "range_check", "hash_check", "compare", "select"
#: The polynomial engine's source of matrix entries.
UNIFORM = "uniform"


class MlKemProgram(Program):
    """Call one of ``keygen``, ``encaps`` and ``decaps``, then take the ``steps``.

    ``slow_ntt`` says that decryption lasts long enough to hide the hashing of key and ciphertext.
    """

    def __init__(self, parameters: Parameters, *, slow_ntt: bool = False) -> None:
        super().__init__()
        self._slow_ntt = slow_ntt
        self._p, self._k, self._whole = parameters, parameters.k, parameters.ring.modulus.bits
        self._store = Allocator()

    def keygen(self) -> None:
        p, k = self._p, self._k
        z, rho, sigma = self._seeds(3)
        s, t = self._store.take(p.vector_bytes), self._store.take(p.vector_bytes)

        self._hash(SHA3_512, 2 * SEED_BYTES, suffix=k)
        self.run(move(HOST, HASH, size=SEED_BYTES, closes=True), move(HOST, z), start(VERDICT))
        self.run(move(HASH, rho, MATRIX), move(HASH, sigma))
        self._expand_noise(sigma, [p.eta1] * 2 * k)

        s_hat = [self.ntt(self.noise(p.eta1)) for _ in range(k)]
        for polynomial in s_hat:
            self.encode(polynomial, self._whole)
        for product in self._times_matrix(s_hat, transposed=False):
            self.encode(product + self.ntt(self.noise(p.eta1)), self._whole)

        self.run(move(ENCODER, s), move(ENCODER, t, HOST), move(rho, HOST))
        self._hash(SHA3_256, SEED_BYTES)
        self.run(move(s, HOST), move(t, HOST, HASH), move(rho, HOST, HASH, closes=True))
        self.run(move(HASH, HOST, size=SEED_BYTES), move(z, HOST))

    def encaps(self) -> None:
        m, key, r = self._seeds(3)
        self._hash(SHA3_256, SEED_BYTES)
        self.run(move(HOST, HASH, DECODER, RANGE_CHECK, size=self._p.vector_bytes))
        self.run(move(HOST, HASH, MATRIX, size=SEED_BYTES, closes=True))

        self._hash(SHA3_512, 2 * SEED_BYTES)
        self.run(move(HOST, m, HASH), move(m, DECODER) & start(VERDICT))
        self.run(move(HASH, HASH, size=SEED_BYTES, closes=True), move(HASH, key), move(HASH, r))

        self._encrypt(r)
        self.run(move(ENCODER, HOST, size=self._ciphertext_bytes), move(key, HOST))

    def decaps(self) -> None:
        p = self._p
        h, m, rejection, key, r = self._seeds(5)
        public_key = self._store.take(p.vector_bytes + SEED_BYTES)
        z_and_c = self._store.take(SEED_BYTES + self._ciphertext_bytes)
        t, rho = public_key.split(p.vector_bytes, SEED_BYTES)
        z, c = z_and_c.split(SEED_BYTES, self._ciphertext_bytes)

        self._hash(SHA3_256, SEED_BYTES)
        self._hash(SHAKE256, SEED_BYTES)
        self.run(move(HOST, DECODER, size=p.vector_bytes))
        if self._slow_ntt:  # the sponge takes words more slowly than the host gives them
            self.run(move(HOST, t), move(HOST, rho, MATRIX), move(HOST, h))
            self.run(move(HOST, z), move(HOST, c, DECODER))
            self.run(move(public_key, HASH, closes=True), move(z_and_c, HASH, closes=True))
        else:
            self.run(move(HOST, t, HASH), move(HOST, rho, HASH, MATRIX, closes=True), move(HOST, h))
            self.run(move(HOST, z, HASH), move(HOST, c, DECODER, HASH, closes=True))
        self.run(move(h, HASH_CHECK), move(HASH, rejection), start(VERDICT) & wait_for(MOVER))

        self._decrypt()

        self._hash(SHA3_512, 2 * SEED_BYTES)
        self.run(move(t, DECODER), move(ENCODER, m, DECODER, HASH), move(h, HASH, closes=True))
        self.run(move(HASH, key), move(HASH, r))

        self._encrypt(r)
        self.run(move(key, SELECT), move(c, COMPARE), move(rejection, SELECT))
        self.run(move(SELECT, HOST, size=SEED_BYTES))

    def _decrypt(self) -> None:
        """K-PKE.Decrypt. The decoder must be given s and then c, and the encoder gives m."""
        p, k = self._p, self._k
        s_hat = [self.hold(self.decode(self._whole), slot) for slot in range(k)]
        product = self.intt(self.dot([self.ntt(self.decode(p.du)) for _ in range(k)], s_hat))
        self.encode(self.decode(p.dv) - product, 1)

    def _encrypt(self, r: Slot) -> None:
        """K-PKE.Encrypt. The decoder must be given t and then m, and the encoder gives c."""
        p, k = self._p, self._k
        self._expand_noise(r, [p.eta1] * k + [p.eta2] * (k + 1))
        y_hat = [self.ntt(self.noise(p.eta1)) for _ in range(k)]
        for product in self._times_matrix(y_hat, transposed=True):
            self.encode(self.intt(product) + self.noise(p.eta2), p.du)
        product = self.dot([self.decode(self._whole) for _ in range(k)], range(k))
        self.encode(self.intt(product) + self.noise(p.eta2) + self._message(), p.dv)

    def _message(self) -> Polynomial:
        return self.decode(1)

    def _times_matrix(self, vector: Sequence[Polynomial], transposed: bool) -> Iterator[Polynomial]:
        """Each entry of A times ``vector``, which it leaves held. The first starts as they come."""
        self.run(start(MATRIX, transposed=transposed) & wait_for(HASH))
        slots: Iterable[int] = (self.hold(entry, slot) for slot, entry in enumerate(vector))
        for _ in range(self._k):
            yield self.dot([self.take(UNIFORM) for _ in range(self._k)], slots)
            slots = range(self._k)

    def _expand_noise(self, seed: Slot, etas: Sequence[int]) -> None:
        """Queue the PRF's output for each of ``etas``. A seed goes in before the last comes out."""
        sizes = [self._p.packed(2 * eta) for eta in etas]
        for nonce, size in enumerate(sizes):
            self._hash(SHAKE256, size, suffix=nonce)
            self.run(move(seed, HASH, closes=True))
            if nonce:
                self.run(move(HASH, NOISE, size=sizes[nonce - 1]))
        self.run(move(HASH, NOISE, size=sizes[-1]))

    def _hash(self, function: SpongeFunction, size: int, suffix: int | None = None) -> None:
        """Hash the next message that the mover closes, with the byte ``suffix`` after it."""
        ending = {"suffixed": suffix is not None, "suffix": suffix or 0}
        self.run(
            start(HASH, function=function, words=whole_words(size), **ending) & wait_for(MATRIX)
        )

    def _seeds(self, count: int) -> list[Slot]:
        return [self._store.take(SEED_BYTES) for _ in range(count)]

    @property
    def _ciphertext_bytes(self) -> int:
        return self._k * self._p.packed(self._p.du) + self._p.packed(self._p.dv)
