"""The block ciphers and AEADs that have firmware."""

from collections.abc import Iterator, Sequence
from functools import partial

from ...hdl import Standing
from ...hdl.symmetric import aes, gift, skinny
from .fixslicing import aes_forms, gift_forms, skinny_forms
from .scheme import BITSLICED, Kind, Scheme
from .tables import Lines, defines, table

__all__: list[str] = []

BLOCK_BYTES = 16


def aes_parameters(key_bits: int, units: Sequence[str]) -> Lines:
    yield from defines(AES_ROUNDS=aes.ROUNDS[key_bits], CIPHER_KEY_WORDS=key_bits // 32)
    if not units:
        yield from aes_forms()


def _aes(tier: str, units: Sequence[str]) -> Lines:
    return aes_parameters(128, units)


def _ascon(tier: str, units: Sequence[str]) -> Lines:
    return iter(())


def _gift(tier: str, units: Sequence[str]) -> Lines:
    yield from defines(CIPHER_KEY_WORDS=4)
    if "rounds" not in units:
        yield from gift_forms(fixed=tier != BITSLICED and not units)


def _skinny(rounds: int, tweak_halves: int, tier: str, units: Sequence[str]) -> Lines:
    yield from defines(CIPHER_KEY_WORDS=12, SKINNY_ROUNDS=rounds, TWEAK_HALVES=tweak_halves)
    if "skinny" in units:
        rows = (c >> place & 0xFF for c in skinny.CONSTANTS[:rounds] for place in (0, 32))
        yield table("uint8_t", "skinny_constants", rows)
    elif not units:
        yield from skinny_forms(rounds, fixed=tier != BITSLICED)


def _tiers(steps: str, unit: str = "") -> dict[str, str | None]:
    return {"instructions": steps, "accelerated": f"{unit or steps}-accelerated"}


def _aeads() -> Iterator[tuple[str, Scheme]]:
    romulus, m1 = (partial(_skinny, skinny.PLUS_ROUNDS, halves) for halves in (1, 2))
    standard, lost, other = Standing.STANDARD, Standing.WITHDRAWN, Standing.NON_STANDARD
    for name, standing, source, parameters, tiers in (
        ("ascon-aead128", standard, "ascon_aead.c", _ascon, _tiers("ascon")),
        ("gift-cofb", lost, "gift_cofb.c", _gift, _tiers("gift")),
        ("saeaes", lost, "saeaes.c", _aes, _tiers("aes")),
        ("romulus-n", lost, "romulus_n.c", romulus, _tiers("skinny", "skinny-plus")),
        ("romulus-m", lost, "romulus_m.c", romulus, _tiers("skinny", "skinny-plus")),
        ("skinny-aead-m1-plus", other, "skinny_aead.c", m1, _tiers("skinny", "skinny-aead")),
    ):
        sizes = {"key": 16, "nonce": 15 if name == "saeaes" else 16, "tag": 16}
        yield name, Scheme(source, parameters, tiers, Kind.AEAD, standing, sizes)


def _ciphers() -> Iterator[tuple[str, Scheme]]:
    # A schedule has room for the largest tier's.
    baseline, other = {BITSLICED: None}, Standing.NON_STANDARD
    sizes = {"key": 16, "schedule": 2 * BLOCK_BYTES * (aes.ROUNDS[128] + 1)}
    yield "aes-128", Scheme("aes.c", _aes, _tiers("aes"), Kind.CIPHER, Standing.STANDARD, sizes)
    sizes = {"key": 16, "schedule": 8 * gift.ROUNDS}
    yield "giftb-128", Scheme("gift.c", _gift, baseline | _tiers("gift"), Kind.CIPHER, other, sizes)
    for ending, rounds in (("", skinny.ROUNDS), ("-plus", skinny.PLUS_ROUNDS)):
        sizes = {"key": 48, "schedule": 3 * BLOCK_BYTES * rounds}
        tiers, parameters = _tiers("skinny", f"skinny{ending}"), partial(_skinny, rounds, 0)
        scheme = Scheme("skinny.c", parameters, baseline | tiers, Kind.CIPHER, other, sizes)
        yield f"skinny-128-384{ending}", scheme


def schemes() -> Iterator[tuple[str, Scheme]]:
    yield from _aeads()
    yield from _ciphers()
