"""A self-checking testbench in plain Verilog."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from ...hdl import Design, InputError, Operation
from ...hdl.bus import DEFAULT_BUS, registers, require_bus
from ...hdl.bus.frames import TAG
from ...hdl.entry import Entry
from ...platforms.names import DEFAULT_PREFIX, top_name
from ...platforms.soc.templates import fill
from ..engines.link import to_words
from ..host import command_for
from ..kat.records import model_record
from ..serial import framing
from ..sets import sets_of, title
from ..shares import split_operands
from ..simulation import require_core

__all__ = ["make_testbench"]

#: What to put and what to expect, as numbers in the form that a bus's two tasks take.
Script = tuple[list[int], list[int]]


def _stream(sent: Sequence[bytes], answer: Sequence[bytes], secret: Sequence[bool]) -> Script:
    def words(packet: bytes, user: bool) -> list[int]:
        return [w.data | w.keep << 64 | w.last << 72 | user << 73 for w in to_words(packet)]

    expected = [w for packet, user in zip(answer, secret, strict=True) for w in words(packet, user)]
    return [word for packet in sent for word in words(packet, False)], expected


def _registers(sent: Sequence[bytes], answer: Sequence[bytes], secret: Sequence[bool]) -> Script:
    def words(packet: bytes) -> list[int]:
        return [int.from_bytes(packet[n : n + 4], "little") for n in range(0, len(packet), 4)]

    writes = []
    for packet in sent:
        writes.append(registers.IN_LENGTH.offset << 32 | len(packet))
        writes += [registers.IN.offset << 32 | word for word in words(packet)]
    return writes, [word for packet in answer for word in words(packet)]


def _serial(sent: Sequence[bytes], answer: Sequence[bytes], secret: Sequence[bool]) -> Script:
    nonce = b"pqhdl tb"
    reply = b"".join([b"\0", nonce, *framing.cells(answer, secret)])
    return list(framing.request(nonce, sent)), [*reply, TAG.const({"final": 1}).as_bits()]


_NO_ENTROPY = "\n    .entropy_tdata(32'b0), .entropy_tvalid(1'b0), .entropy_tready(),"
#: Each bus's script, the bits in an entry of it, and its templates.
_BUSES = {
    "axis": (_stream, 74, ["axis"]),
    "axi-lite": (_registers, 44, ["axi_lite", "registers"]),
    "wishbone": (_registers, 44, ["wishbone", "registers"]),
    "uart": (_serial, 8, ["uart"]),
}


@dataclass(frozen=True)
class _Exchange:
    name: str
    stimulus: list[int]
    expected: list[int]
    #: Of a result in two shares: share 0's bits in each answer, and how much later share 1 comes.
    share: list[int]
    distance: int = 0


def _chosen(design: Design, entry: Entry) -> Operation:
    operations = design.sets[entry.name]
    # Signing and verifying would keep a Verilog simulator for an hour.
    operation = operations[0 if entry.signs else -1]
    if any(op.follows == operation.name for op in operations):
        raise InputError("a testbench needs one of keygen, sign and verify among the operations")
    return operation


def _exchange(design: Design, entry: Entry, bus: str) -> _Exchange:
    operation, script = _chosen(design, entry), _BUSES[bus][0]
    case = next(c for c in model_record(entry).cases(entry) if c.operation == operation.name)
    # The key is a published one, so its shares need not be secret, or differ between files.
    operands = split_operands(operation, case.operands, random.Random(0).randbytes)
    name = title(design, entry.name, operation.name)

    def run(*results: bytes) -> Script:
        return script(
            [command_for(operation, design.operations), *operands],
            [bytes(8), *results],
            [False, *(field.secret for field in operation.results)],
        )

    if not design.masked:
        return _Exchange(name, *run(*case.results.values()), share=[])
    (result,) = case.results.values()
    zeros, ones = bytes(len(result)), b"\xff" * len(result)
    first, second = (
        [a ^ b for a, b in zip(run(*shares)[1], run(zeros, zeros)[1], strict=True)]
        for shares in ([ones, zeros], [zeros, ones])
    )
    distance = second.index(max(second)) - first.index(max(first))
    return _Exchange(name, *run(zeros, result), first, distance)


def make_testbench(design: Design, *, bus: str = DEFAULT_BUS, prefix: str = DEFAULT_PREFIX) -> str:
    """Verilog that runs each set's first known answer: a KEM's last operation, a signer's first."""
    require_core(design)
    require_bus(design, bus)
    top, (_, width, templates) = top_name(design, prefix), _BUSES[bus]
    exchanges = [_exchange(design, entry, bus) for entry in sets_of(design)]
    arrays = {
        "stimulus": [value for one in exchanges for value in one.stimulus],
        "expected": [value for one in exchanges for value in one.expected],
        "share": [value for one in exchanges for value in one.share],
    }
    places = {"status": f"12'h{registers.STATUS.offset:X}", "out": f"12'h{registers.OUT.offset:X}"}
    places["unused"] = " .abort(1'b0)," * bool(design.slots) + _NO_ENTROPY * design.has_entropy_port
    return fill(
        __name__,
        "main.v",
        top=top,
        operations=", ".join(one.name for one in exchanges),
        width=width,
        arrays="\n".join(
            f"  reg [WIDTH-1:0] {name} [0:{len(v) - 1}];" for name, v in arrays.items() if v
        ),
        join=fill(__name__, "shares.v") * design.masked,
        bus="\n".join(fill(__name__, f"{name}.v", top=top, **places) for name in templates),
        exchanges="\n".join(
            f"    exchange({len(one.stimulus)}, {len(one.expected)}, {one.distance});"
            for one in exchanges
        ),
        values="\n".join(
            f"    {name}[{n}] = {width}'h{value:x};"
            for name, values in arrays.items()
            for n, value in enumerate(values)
        ),
    )
