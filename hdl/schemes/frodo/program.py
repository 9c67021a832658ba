"""FrodoKEM's three algorithms."""

from dataclasses import dataclass

from ...arith.lanes import QUAD, LaneGrid
from ...arith.matrix import partial_sums
from ...arith.walk import MatrixOp
from ...program.builder import Program
from ...program.names import MATRIX
from ...program.values import Bytes, Secrecy
from ...stream.protocol import Status
from ...stream.steps import Step, start
from .codec import Form
from .parameters import ENCAPS_NOISE, KEYGEN_NOISE, NBAR, SEED_A_BYTES, Parameters

ROWS, CODEC, SAMPLER, PRODUCTS, KEY_CHECK = "rows", "codec", "sampler", "products", "key_check"


@dataclass(frozen=True)
class Region:
    """Some columns of the matrix unit's accumulator, which has eight rows."""

    first: int
    columns: int

    @property
    def entries(self) -> int:
        return NBAR * self.columns


class Frodo(Program):
    def __init__(self, parameters: Parameters, grid: LaneGrid) -> None:
        self._p, self._level, self._grid = parameters, parameters.level, grid
        n, self._key, self.secret_key = self._level.n, self._level.key_bytes, parameters.secret_key
        #: B' and the noise under it, or in keygen B, whose n x 8 entries lie here in order.
        self._wide = Region(0, n)
        #: V, C and M. The first holds the result, and the others partial sums of S'B.
        self._squares = [Region(n + NBAR * copy, NBAR) for copy in range(partial_sums(grid))]
        self.accumulator_quads = (n + NBAR * len(self._squares)) // QUAD

    def keygen(self, coins: Bytes) -> None:
        wide, (s, seed_se, z) = self._wide, coins.split(self._key, self._p.noise_seed_bytes)
        seed_a = self.declassify(self._hash(z, SEED_A_BYTES), "it begins the public key")
        secret, error = self._noise(KEYGEN_NOISE, seed_se, 2 * wide.entries).chunks(2)
        self._apply(MatrixOp.LOAD_SECRET, wide, secret)
        self._apply(MatrixOp.SET, wide, error)
        self._times_a(MatrixOp.RIGHT, seed_a)
        self._apply(MatrixOp.ADD, wide, self._products(wide.entries))  # B = AS + E
        self.give(pk := seed_a + self._publish(wide))
        pkh = self._hash(pk, self._key, along=True)
        self.give(s, seed_a, self._publish(wide))
        # Sampling S again is as fast as reading it back, and needs no port for it.
        self.give(self._noise(KEYGEN_NOISE, seed_se, wide.entries), pkh)

    def encaps(self, pk: Bytes, coins: Bytes) -> None:
        mu, salt = coins.split(self._key)
        k = self._encrypt(pk, self._hash(pk, self._key), mu, salt)
        ct = self._publish(self._wide) + self._publish(self._squares[0])
        self.give(ct := ct + self.declassify(salt, "it ends the ciphertext"), along=True)
        self.give(self._hash(ct + k, self._key, along=True))

    def decaps(self, sk: Bytes, ct: Bytes) -> None:
        wide, square, packed = self._wide, self._squares[0], self._level.packed_bytes
        s, pk, secret, pkh = self.key_fields(sk)
        b_prime, c, salt = ct.split(packed(wide.entries), packed(square.entries))
        self._apply(MatrixOp.LOAD_SECRET, wide, secret)
        if not (self.masked or self.in_slot):  # masked lanes take any S
            self.check_key(sk)

        self.run(self._matrix(MatrixOp.RIGHT, wide) & start(CODEC, form=Form.PACKED))
        product = Bytes()
        for row in b_prime.chunks(NBAR):
            self.send(CODEC, row, factor=True)
            product += self._products(NBAR)
        self._apply(MatrixOp.SET, square, c, Form.PACKED)
        self.accept()
        self._apply(MatrixOp.SUBTRACT, square, product)  # M = C - B'S
        k = self._encrypt(pk, pkh, self._read(square, Form.MESSAGE, Secrecy.XOR), salt)

        if self.masked or self._p.generator != "shake":
            self.keep(ct)  # the sponge is not lent, so it takes this while the lanes work on S'A
        self.compare(b_prime, self._read(wide, Form.PACKED, Secrecy.XOR))
        self.compare(c, self._read(square, Form.PACKED, Secrecy.XOR))
        self.give(self._hash(ct + self.select(k, s), self._key, along=True))

    def check_key(self, secret_key: Bytes) -> None:
        _, _, secret, _ = self.key_fields(secret_key)
        unsound = self.declassify(self.fails(KEY_CHECK, secret), "it is 0 for every valid key")
        self.refuse_if(unsound, Status.BAD_KEY)

    def _encrypt(self, pk: Bytes, pkh: Bytes, mu: Bytes, salt: Bytes) -> Bytes:
        """Leaves B' = S'A + E' and C = S'B + E'' + Encode(mu) in the accumulator, and gives k."""
        wide, (square, *partials) = self._wide, self._squares
        (seed_a, b), size = pk.split(SEED_A_BYTES), self._p.noise_seed_bytes
        seed_se, k = self._hash(pkh + mu + salt, size + self._key).split(size)
        noise = self._noise(ENCAPS_NOISE, seed_se, 2 * wide.entries + square.entries)
        secret, error, small_error = noise.split(2 * wide.entries, 2 * wide.entries)
        self._apply(MatrixOp.LOAD_SECRET, wide, secret)
        self._apply(MatrixOp.SET, wide, error)
        self._apply(MatrixOp.SET, square, small_error)

        if partials:
            others = Region(partials[0].first, NBAR * len(partials))
            self._apply(MatrixOp.SET, others, self.constant(bytes(2 * others.entries)))
        squares = Region(square.first, NBAR * len(self._squares))
        times_b = self._matrix(MatrixOp.LEFT_NARROW, squares, last_row=self._level.n - 1)
        self.send(CODEC, b, start=times_b & start(CODEC, form=Form.PACKED), factor=True)
        for partial in partials:
            self._apply(MatrixOp.ADD, square, self._read(partial), Form.PACKED)
        self._apply(MatrixOp.ADD, square, mu, Form.MESSAGE)
        self._times_a(MatrixOp.LEFT, seed_a)
        return k

    def _hash(self, message: Bytes, size: int, along: bool = False) -> Bytes:
        return self.hash(self._level.hash, message, size, along=along)

    def _noise(self, domain: int, seed: Bytes, samples: int) -> Bytes:
        digest = self.hash(self._level.hash, seed, 2 * samples, prefix=bytes([domain]))
        self.send(SAMPLER, Bytes(), meets=digest)
        return self.receive(SAMPLER, digest.size, Secrecy.MODULAR)

    def _matrix(self, op: MatrixOp, region: Region, last_row: int = NBAR - 1, **more: int) -> Step:
        first, end = region.first // QUAD, (region.first + region.columns) // QUAD
        return start(MATRIX, op=op, first=first, last=end - 1, last_row=last_row, **more)

    def _times_a(self, op: MatrixOp, seed: Bytes) -> None:
        self.send(f"{ROWS}.seed", seed, along=True)
        self.run(
            self._matrix(op, self._wide, self._level.n - self._grid.rows, tiled=1) & start(ROWS)
        )

    def _products(self, entries: int) -> Bytes:
        return self.keep(self.receive(PRODUCTS, 2 * entries, Secrecy.MODULAR))

    def _apply(self, op: MatrixOp, region: Region, value: Bytes, form: Form = Form.PLAIN) -> None:
        self.send(CODEC, value, start=self._matrix(op, region) & start(CODEC, form=form))

    def _read(
        self, region: Region, form: Form = Form.PACKED, secrecy: Secrecy = Secrecy.MODULAR
    ) -> Bytes:
        converts = {"boolean": 1} if self.masked and secrecy is Secrecy.XOR else {}
        self.run(self._matrix(MatrixOp.READ, region) & start(CODEC, form=form, **converts))
        bits = self._level.message_bits if form is Form.MESSAGE else self._level.entry_bits
        return self.receive(CODEC, region.entries * bits // 8, secrecy)

    def _publish(self, region: Region) -> Bytes:
        self.accept()
        return self.declassify(self._read(region), "it is the public key or the ciphertext")
