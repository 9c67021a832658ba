"""FrodoKEM's three algorithms."""

from dataclasses import dataclass
from functools import reduce
from operator import and_

from ...arith.lanes import QUAD, LaneGrid
from ...arith.walk import MatrixOp
from ...program.builder import Program
from ...program.names import MATRIX, MOVER
from ...program.values import NOTHING, Bytes, Secrecy
from ...stream.protocol import Status
from ...stream.steps import Step, start, wait_for
from .codec import Form
from .parameters import ENCAPS_NOISE, KEYGEN_NOISE, NBAR, SEED_A_BYTES, Parameters

ROWS, CODEC, SAMPLER, PRODUCTS, KEY_CHECK = "rows", "codec", "sampler", "products", "key_check"
ERRORS = "errors"
#: So much can be hashed before the lanes have used the rows of B that wait for them.
_TURN_BYTES = 512


@dataclass(frozen=True)
class Region:
    """Some columns of the matrix unit's accumulator, which has eight rows."""

    first: int
    columns: int

    @property
    def entries(self) -> int:
        return NBAR * self.columns


class Frodo(Program):
    """With ``late_errors``, the hash is free to make E' and E'' while the lanes multiply."""

    def __init__(self, parameters: Parameters, grid: LaneGrid, *, late_errors: bool) -> None:
        self._late_errors = late_errors
        self._p, self._level, self._grid = parameters, parameters.level, grid
        n, self._key, self.secret_key = self._level.n, self._level.key_bytes, parameters.secret_key
        #: B' and the noise under it, or in keygen B, whose n x 8 entries lie here in order.
        self._wide = Region(0, n)
        #: V, C and M.
        self._square = Region(n, NBAR)

    def keygen(self, coins: Bytes) -> None:
        wide, (s, seed_se, z) = self._wide, coins.split(self._key, self._p.noise_seed_bytes)
        seed_a = self.declassify(self._hash(z, SEED_A_BYTES), "it begins the public key")
        secret, error = self._noise(KEYGEN_NOISE, seed_se, 2 * wide.entries).chunks(2)
        self._apply(MatrixOp.LOAD_SECRET, wide, secret)
        self._apply(MatrixOp.SET, wide, error)
        self._times_a(MatrixOp.RIGHT, wide, seed_a)
        self._apply(MatrixOp.ADD, wide, self._products(wide.entries))  # B = AS + E
        self.give(pk := seed_a + self._publish(wide))
        pkh = self._hash(pk, self._key, along=True)
        self.give(s, seed_a, self._publish(wide))
        # Sampling S again is as fast as reading it back, and needs no port for it.
        self.give(self._noise(KEYGEN_NOISE, seed_se, wide.entries), pkh)

    def encaps(self, pk: Bytes, coins: Bytes) -> None:
        mu, salt = coins.split(self._key)
        k = self._encrypt(pk, self._hash(pk, self._key), mu, salt)
        ct = self._publish(self._wide) + self._publish(self._square)
        self.give(ct := ct + self.declassify(salt, "it ends the ciphertext"), along=True)
        self.give(self._hash(ct + k, self._key, along=True))

    def decaps(self, sk: Bytes, ct: Bytes) -> None:
        wide, square, packed = self._wide, self._square, self._level.packed_bytes
        s, pk, secret, pkh = self.key_fields(sk)
        b_prime, c, salt = ct.split(packed(wide.entries), packed(square.entries))
        self._apply(MatrixOp.LOAD_SECRET, wide, secret)
        if not (self.masked or self.in_slot):  # masked lanes take any S
            self.check_key(sk)

        self.run(self._matrix(MatrixOp.RIGHT, wide) & start(CODEC, form=Form.PACKED))
        product = NOTHING
        for row in b_prime.chunks(NBAR):
            self.send(CODEC, row, factor=True)
            product += self._products(NBAR)
        self._apply(MatrixOp.SET, square, c, Form.PACKED)
        self.accept()
        self._apply(MatrixOp.SUBTRACT, square, product)  # M = C - B'S
        mu = self._read(square, Form.MESSAGE, Secrecy.XOR)
        # A masked hash is slow, and free while the lanes multiply, so it takes the ciphertext then.
        k = self._encrypt(pk, pkh, mu, salt, meanwhile=ct if self.masked else NOTHING)
        self.compare(b_prime, self._read(wide, Form.PACKED, Secrecy.XOR))
        self.compare(c, self._read(square, Form.PACKED, Secrecy.XOR))
        self.give(self._hash(ct + self.select(k, s), self._key, along=True))

    def check_key(self, secret_key: Bytes) -> None:
        _, _, secret, _ = self.key_fields(secret_key)
        unsound = self.declassify(self.fails(KEY_CHECK, secret), "it is 0 for every valid key")
        self.refuse_if(unsound, Status.BAD_KEY)

    def _encrypt(
        self, pk: Bytes, pkh: Bytes, mu: Bytes, salt: Bytes, meanwhile: Bytes = NOTHING
    ) -> Bytes:
        """After this, the accumulator reads as B' = S'A + E' and C = S'B + E'' + Encode(mu).

        Gives k. Nothing has written to the place of B' since the wipe, so that begins as zero.
        ``meanwhile`` passes the mover during the product, for a use along with that pass.
        """
        wide, square, both = self._wide, self._square, Region(0, self._level.n + NBAR)
        (seed_a, b), size = pk.split(SEED_A_BYTES), self._p.noise_seed_bytes
        seed_se, k = self._hash(pkh + mu + salt, size + self._key).split(size)
        aside = both.entries * self._late_errors
        noise = self._noise(ENCAPS_NOISE, seed_se, wide.entries + both.entries, aside)
        secret, errors = noise.split(2 * wide.entries)
        self._apply(MatrixOp.LOAD_SECRET, wide, secret)
        if self._late_errors:
            self.run(start(ERRORS) & wait_for(MOVER))
        else:
            for region, error in zip((wide, square), errors.split(2 * wide.entries), strict=True):
                self._apply(MatrixOp.SET, region, error)
        self._apply(MatrixOp.SET if self._late_errors else MatrixOp.ADD, square, mu, Form.MESSAGE)
        self._times_a(MatrixOp.LEFT_BORDERED, both, seed_a, start(CODEC, form=Form.PACKED))
        turns = 1 + meanwhile.size // _TURN_BYTES
        for rows, passing in zip(b.portions(turns), meanwhile.portions(turns), strict=True):
            self.send(CODEC, rows, factor=True)  # S'[A | B] is one product
            self.keep(passing)
        return k

    def _hash(self, message: Bytes, size: int, along: bool = False) -> Bytes:
        return self.hash(self._level.hash, message, size, along=along)

    def _noise(self, domain: int, seed: Bytes, samples: int, aside: int = 0) -> Bytes:
        """All but the last ``aside`` of the samples, which do not pass the mover."""
        digest = self.hash(self._level.hash, seed, 2 * samples, prefix=bytes([domain]))
        self.send(SAMPLER, NOTHING, meets=digest)
        return self.receive(SAMPLER, digest.size - 2 * aside, Secrecy.MODULAR)

    def _matrix(self, op: MatrixOp, region: Region, last_row: int = NBAR - 1, **more: int) -> Step:
        first, end = region.first // QUAD, (region.first + region.columns) // QUAD
        return start(MATRIX, op=op, first=first, last=end - 1, last_row=last_row, **more)

    def _times_a(self, op: MatrixOp, region: Region, seed: Bytes, *beside: Step) -> None:
        self.send(f"{ROWS}.seed", seed, along=True)
        product = self._matrix(op, region, self._level.n - self._grid.rows, tiled=1)
        self.run(reduce(and_, beside, product & start(ROWS)))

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
