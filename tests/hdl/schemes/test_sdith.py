"""What only SDitH's cores do. The port suite and the known answers run on them too."""

import hashlib
import itertools
import random
from fractions import Fraction
from math import comb

import pytest

from pqhdl.hdl import InputError, Status, catalog
from pqhdl.hdl.schemes.sdith.parameters import draws_for
from pqhdl.sim.engines.link import Word, to_words
from pqhdl.sim.host import command_packet
from support.cores import case, flip, prime_toy, status_of, toy_sdith

#: Found by search: a message of one byte for the toy's example key, and a seed of a key.
HIDES_THE_LAST_LEAF, SECOND_CHUNK = 69, 85_053

pytestmark = pytest.mark.long
on_both_fields = pytest.mark.parametrize(
    "create", [toy_sdith, case(prime_toy, quick=False)], ids=["gf256", "gf251"]
)


def parts_of(scheme):
    """The bytes of each part of a signature."""
    sizes = scheme.signature_parts()
    ends = itertools.accumulate(sizes.values())
    return {name: range(end - sizes[name], end) for name, end in zip(sizes, ends, strict=True)}


def replaced(data, at, byte):
    return data[:at] + bytes([byte]) + data[at + 1 :]


@pytest.mark.parametrize(
    "create",
    [
        case(prime_toy, quick=False),
        *(
            case(lambda n=name, k=keccaks, v=lanes: toy_sdith(n, keccaks=k, lanes=v), quick=False)
            for name, keccaks, lanes in (
                ("sdith-l1-gf251", 1, 8),
                ("sdith-l3-gf256", 4, 32),
                ("sdith-l3-gf251", 2, 16),
                ("sdith-l5-gf256", 2, 8),
            )
        ),
        *(
            case(lambda ops=ops: toy_sdith(preset="balanced", ops=ops), quick=ops == "verify")
            for ops in ("keygen", "sign", "verify", ("sign_offline", "sign_online"))
        ),
    ],
)
def test_any_options_give_the_models_answers(create):
    create().check()


def test_messages_of_any_length():
    bench = toy_sdith()
    (sk, coins, _), _ = bench.examples()["sign"]
    pk = sk[:132]
    # The first block of h2 ends after 135 bytes of the message.
    for size in (*range(10), 15, 16, 134, 135, 136, 40_001):
        message = random.Random(size).randbytes(size)
        signature = bench.host.sign(sk, message, coins)
        assert signature == bench.model.sign(sk, message, coins)
        if size in (0, 7, 8, 40_001):
            assert bench.host.verify(pk, signature, message)
            assert not bench.host.verify(pk, signature, message + bytes(1))


def test_a_message_may_not_end_in_an_empty_word():
    bench = toy_sdith()
    bench.prepare("sign_online")
    words = [*to_words(command_packet(7, 1)), Word(0, 0xFF, False), Word(0, 0, True)]
    bench.link.send_words(words)
    assert bench.link.receive()[0] == Status.BAD_LENGTH


@on_both_fields
def test_a_flipped_bit_anywhere_is_refused(create):
    bench, generator = create(), random.Random(0)
    (pk, signature, message), _ = bench.examples()["verify"]

    def flipped(data, places):
        """Clearing a bit keeps a byte in the field."""
        at = generator.choice([n for n in places if data[n]])
        return replaced(data, at, data[at] & data[at] - 1)

    seed = bench.model.seed_bytes
    forgeries = [(pk, flipped(signature, part), message) for part in parts_of(bench.model).values()]
    forgeries += [
        (flipped(pk, part), signature, message) for part in (range(seed), range(seed, len(pk)))
    ]
    for operands in [*forgeries, (pk, signature, flip(message, 263))]:
        assert not bench.model.verify(*operands)
        assert status_of(bench.host.call, "verify", *operands) == Status.INVALID


def test_the_aux_of_a_hidden_last_leaf_must_be_zeros():
    bench = toy_sdith()
    scheme, ((sk, coins, _), _) = bench.model, bench.examples()["sign"]
    message = bytes([HIDES_THE_LAST_LEAF])
    signature, parts = bench.host.sign(sk, message, coins), parts_of(scheme)
    assert signature == scheme.sign(sk, message, coins)
    repetition = scheme.hidden_leaves(signature[32:64]).index(255)
    size = len(parts["aux"]) // scheme.tau
    aux = parts["aux"][repetition * size :][:size]
    assert bench.host.verify(sk[:132], signature, message)
    for at in (aux[0], aux[-1]):
        altered = sk[:132], replaced(signature, at, 0x80), message
        assert not scheme.verify(*altered)
        assert not bench.host.verify(*altered)


@pytest.mark.exhaustive
def test_a_byte_above_250_is_refused():
    bench = prime_toy()
    (pk, signature, message), _ = bench.examples()["verify"]
    (sk, coins, _), _ = bench.examples()["sign"]
    call, parts = bench.host.call, parts_of(bench.model)
    for part in (parts["aux"], parts["beta"]):
        # This byte is the same modulo 251, so the arithmetic alone would not tell.
        at = next((n for n in part if signature[n] < 5), part[-1])
        altered = replaced(signature, at, 251 + signature[at] % 5)
        assert not bench.model.verify(pk, altered, message)
        assert status_of(call, "verify", pk, altered, message) == Status.INVALID
    assert status_of(call, "verify", replaced(pk, 32, 251), signature, b"") == Status.BAD_KEY
    assert status_of(call, "sign_offline", sk[:-1] + b"\xfb", coins) == Status.BAD_KEY
    assert status_of(call, "sign_online", message) == Status.NOTHING_HELD


@pytest.mark.exhaustive
def test_key_generation_draws_a_second_chunk_when_the_reference_does():
    """A few seeds in a million have under 4,096 elements before the first chunk's last byte."""
    bench, seed = prime_toy(), SECOND_CHUNK.to_bytes(32, "little")
    assert sum(byte < 251 for byte in hashlib.shake_256(seed).digest(4223)) == 4095
    assert bench.host.keygen(seed) == bench.model.keygen(seed)


def test_offline_work_signs_exactly_once():
    bench = toy_sdith()
    host, ((message,), _) = bench.host, bench.examples()["sign_online"]
    assert status_of(host.sign_online, message) == Status.NOTHING_HELD
    bench.check("sign_online")
    assert status_of(host.sign_online, b"another") == Status.NOTHING_HELD
    bench.check("sign")
    assert status_of(host.sign_online, b"another") == Status.NOTHING_HELD


def sent(*packets):
    def send(bench):
        bench.link.send(packets)
        assert bench.link.receive()[0] in (Status.UNKNOWN_COMMAND, Status.BAD_LENGTH)

    return send


@pytest.mark.parametrize(
    "interrupt",
    [
        lambda bench: bench.link.zeroize(),
        lambda bench: bench.link.reset(),
        lambda bench: bench.check("keygen"),
        sent(command_packet(0, 0)),
        sent(b"short"),
        sent(command_packet(7, 0)),
        sent(command_packet(6, 2), b"", b""),
    ],
    ids=["zeroize", "reset", "keygen", "unknown", "no command", "bad online", "bad offline"],
)
def test_anything_else_destroys_offline_work(interrupt):
    bench = toy_sdith()
    bench.check("sign_offline")
    interrupt(bench)
    assert status_of(bench.host.sign_online, b"message") == Status.NOTHING_HELD


@pytest.mark.parametrize("half", ["sign_offline", "sign_online"])
def test_the_two_halves_of_signing_go_together(half):
    with pytest.raises(InputError, match="go together"):
        catalog.design("sdith-l1-gf256", ops=["sign", half])


@pytest.mark.parametrize(("wanted", "good", "bits"), [(336, 251, 128), (57, 132, 192)])
def test_a_fixed_draw_falls_short_less_often_than_the_scheme_breaks(wanted, good, bits):
    def chance_of_too_few(draws):
        ways = (comb(draws, n) * good**n * (256 - good) ** (draws - n) for n in range(wanted))
        return Fraction(sum(ways), 256**draws)

    draws = draws_for(wanted, good, bits)
    assert chance_of_too_few(draws) < Fraction(1, 2**bits) < chance_of_too_few(draws - 16)


def test_over_gf251_a_witness_changes_the_time_of_no_arithmetic():
    """Its challenges drop other bytes, which only the reader and the writer may wait for."""
    bench = prime_toy()
    (sk, coins), _ = bench.examples()["sign_offline"]
    public, profiles = len(bench.examples()["verify"][0][0]), []
    for witness in (sk[public:], bytes(len(sk) - public), bytes([250]) * (len(sk) - public)):
        bench.link.reset()
        before = bench.link.probe_counts()
        bench.host.sign_offline(sk[:public] + witness, coins)
        counts = bench.link.probe_counts().items()
        sieving = ("read_", "write_")
        profiles.append({p: n - before[p] for p, n in counts if not p.startswith(sieving)})
    assert profiles[0] == profiles[1] == profiles[2]
    assert profiles[0]["extension_busy"]


def test_work_that_is_not_used_and_a_refused_signature_leave_nothing():
    bench = toy_sdith()
    link, clean = bench.link, bench.clean_state()
    bench.check("sign_offline")
    assert bench.settled_state() != clean
    link.send([command_packet(0, 0)])
    assert link.receive()[0] == Status.UNKNOWN_COMMAND
    assert bench.settled_state() == clean
    (pk, signature, message), _ = bench.examples()["verify"]
    assert not bench.host.verify(pk, flip(signature, 0), message)
    assert bench.settled_state() == clean
