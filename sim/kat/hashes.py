"""NIST's ``.rsp`` files of SHA-3 and SHAKE: short and long messages, outputs, and Monte Carlo."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from ...hdl.symmetric.sponge import FIPS_202
from .assignments import Paragraph
from .cases import Caller, Case, FileCase
from .text import error_at

__all__: list[str] = []

HASH_BLOCK = "keccak"
FUNCTIONS = [function.name for function in FIPS_202]
SPELLINGS = {
    **{key: (key,) for key in ("l", "len", "outputlen", "seed", "msg", "md", "output")},
    "input length": ("input length",),
    "shortest": ("minimum output length (bits)",),
    "longest": ("maximum output length (bits)",),
}
#: Of the block, and of a Monte Carlo test.
LONGEST_DIGEST = 0xFFFF
_CHAIN_STEPS = 1000
#: Of a digest, what SHAKE's Monte Carlo test hashes next.
_CHAIN_BYTES = 16


def _operands(size: int, message: bytes) -> tuple[bytes, bytes]:
    return size.to_bytes(4, "little"), message


@dataclass(frozen=True)
class Chain(Case):
    """A checkpoint of a Monte Carlo test. Each digest gives the next message."""

    #: For SHAKE, the sizes from which each digest picks the next one's.
    sizes: range | None = None

    def run(self, host: Caller) -> list[bytes]:
        operands, digest = self.operands, b""
        for _ in range(_CHAIN_STEPS):
            (digest,) = host.call(self.operation, *operands, set=self.set)
            operands = _after(digest, self.sizes)
        return [digest]


def _after(digest: bytes, sizes: range | None) -> tuple[bytes, bytes]:
    if sizes is None:
        return _operands(len(digest), digest)
    size = sizes[int.from_bytes(digest[-2:], "big") % len(sizes)]
    return _operands(size, digest[:_CHAIN_BYTES].ljust(_CHAIN_BYTES, b"\0"))


def _shake(path: Path, lines: Sequence[str]) -> str:
    """No line of a SHAKE file says which it is, but a comment or the file's name."""
    for text in (" ".join(line for line in lines if line.startswith("#")), path.name):
        if len(found := set(re.findall(r"(?i)shake[-_ ]?(128|256)", text))) == 1:
            return f"shake{found.pop()}"
    raise error_at(path, 1, "cannot tell SHAKE128 from SHAKE256; name it in a # comment")


def _sized(record: Paragraph, key: str, length_keys: Sequence[str]) -> bytes | None:
    """A value whose length in bits the record may state. None if that is not whole bytes."""
    value = record.hex(key, may_be_empty=key == "msg")
    for name in (name for name in length_keys if name in record):
        bits = record.integer(name)
        if (bits, value) == (0, bytes(1)):
            return b""  # NIST's program prints an empty string as 00
        if len(value) != -(-bits // 8):
            stated = f"{record.fields[name].name} is {bits} bits"
            hint = "is the file cut" + ", or for SHA-2" * (name == "l")
            raise record.error(key, f"has {len(value)} bytes, but {stated}; {hint}?")
        return None if bits % 8 else value
    return value


def _digest(record: Paragraph, shake: str | None) -> tuple[str, dict[str, bytes] | None]:
    """The function, and its result unless that is not whole bytes."""
    key = "output" if shake else "md"
    record.require(key)
    digest = _sized(record, key, ["outputlen"] if shake else ["l"])
    function = shake or f"sha3-{8 * len(digest or b'')}"
    if function not in (*FUNCTIONS, "sha3-224"):
        raise record.error(key, "has the length of no SHA-3 digest; is the file cut?")
    return function, {key: digest} if digest else None


def _messages(records: Sequence[Paragraph], shake: str | None) -> Iterator[FileCase | None]:
    for record in records:
        record.require("msg", *["len"] * ("input length" not in record))
        message = _sized(record, "msg", ["len", "input length"])
        function, results = _digest(record, shake)
        if message is None or not results:
            yield None
            continue
        (digest,) = results.values()
        case = Case("hash", _operands(len(digest), message), results, set=function)
        yield FileCase.of(case, record)


def _chains(records: Sequence[Paragraph], shake: str | None) -> Iterator[FileCase | None]:
    """Each checkpoint starts from the file's one before, so that one fault hides no other."""
    start, *checkpoints = records
    seed, sizes = start.hex("msg" if shake else "seed"), None
    if shake:
        start.require("shortest", "longest")
        sizes = range(-(-start.integer("shortest") // 8), start.integer("longest") // 8 + 1)
        if not sizes or sizes[0] < 2 or sizes[-1] > LONGEST_DIGEST:
            raise start.error("longest", f"and the minimum must span 2 to {LONGEST_DIGEST} bytes")
    for count, (before, record) in enumerate(pairwise([start, *checkpoints])):
        if record.number != count:
            message = f"checkpoint {count} is missing, and each one starts from the one before"
            raise error_at(record.path, record.first_line, message)
        function, results = _digest(record, shake)
        if before is start:
            operands = _operands(sizes[-1] if sizes else len(seed), seed)
        else:
            operands = _after(before.hex("output" if shake else "md"), sizes)
        case = Chain("hash", operands, results, set=function, sizes=sizes) if results else None
        yield case and FileCase.of(case, record)


def suits_block(case: Case) -> bool:
    return case.set in FUNCTIONS and all(len(d) <= LONGEST_DIGEST for d in case.results.values())


def hash_cases(lines: Sequence[str], records: Sequence[Paragraph]) -> Iterator[FileCase | None]:
    """A record's case, or None if it has bits that do not fill their bytes."""
    if not records:
        return
    is_shake = any("output" in record or "outputlen" in record for record in records)
    shake = _shake(records[0].path, lines) if is_shake else None
    # A Monte Carlo test opens with its seed alone.
    opening = records[0].fields.keys() & {"count", "len", "seed", "msg", "md", "output"}
    is_chain = opening == {"msg" if shake else "seed"} and len(records) > 1
    yield from (_chains if is_chain else _messages)(records, shake)
