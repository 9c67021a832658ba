"""A self-checking testbench in plain Verilog."""

import random
from collections.abc import Callable, Sequence

from ...hdl import Design, InputError, catalog
from ...hdl.bus import DEFAULT_BUS, registers, require_bus
from ...hdl.bus.frames import TAG
from ...platforms.names import DEFAULT_PREFIX, top_name
from ...platforms.soc.templates import fill
from ..engines.link import to_words
from ..host import command_packet
from ..kat.records import model_record
from ..serial import framing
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


#: Each bus's script, the bits in an entry of it, and its templates.
_BUSES = {
    "axis": (_stream, 74, ["axis"]),
    "axi-lite": (_registers, 44, ["axi_lite", "registers"]),
    "wishbone": (_registers, 44, ["wishbone", "registers"]),
    "uart": (_serial, 8, ["uart"]),
}


def _in_shares(
    run: Callable[[Sequence[bytes]], Script], result: bytes
) -> tuple[dict[str, list[int]], str]:
    """The arrays for a ``result`` that comes in two shares, and the Verilog that joins them."""
    zeros, ones = bytes(len(result)), b"\xff" * len(result)
    blank = run([zeros, zeros])[1]
    first, second = (
        [a ^ b for a, b in zip(run(results)[1], blank, strict=True)]
        for results in ([ones, zeros], [zeros, ones])
    )
    distance = second.index(max(second)) - first.index(max(first))
    stimulus, expected = run([zeros, result])
    arrays = {"stimulus": stimulus, "expected": expected, "share": first}
    return arrays, fill(__name__, "shares.v", distance=distance)


def make_testbench(design: Design, *, bus: str = DEFAULT_BUS, prefix: str = DEFAULT_PREFIX) -> str:
    """Verilog that runs the first known answer: a KEM's last operation, or a signer's first."""
    require_core(design)
    require_bus(design, bus)
    entry, top = catalog.find(design.name), top_name(design, prefix)
    # Signing and verifying would keep a Verilog simulator for an hour.
    operation = design.operations[0 if entry.signs else -1]
    if any(op.follows == operation.name for op in design.operations):
        raise InputError("a testbench needs one of keygen, sign and verify among the operations")
    case = next(c for c in model_record(entry).cases(entry) if c.operation == operation.name)
    script, width, templates = _BUSES[bus]
    # The key is a published one, so its shares need not be secret, or differ between files.
    operands = split_operands(operation, case.operands, random.Random(0).randbytes)

    def run(results: Sequence[bytes]) -> Script:
        return script(
            [command_packet(operation.code, len(operands)), *operands],
            [bytes(8), *results],
            [False, *(field.secret for field in operation.results)],
        )

    if design.masked:
        arrays, join = _in_shares(run, *case.results.values())
    else:
        stimulus, expected = run(list(case.results.values()))
        arrays, join = {"stimulus": stimulus, "expected": expected}, ""
    places = {"status": f"12'h{registers.STATUS.offset:X}", "out": f"12'h{registers.OUT.offset:X}"}
    return fill(
        __name__,
        "main.v",
        top=top,
        operation=operation.name,
        width=width,
        stimuli=len(arrays["stimulus"]),
        answers=len(arrays["expected"]),
        arrays="\n".join(
            f"  reg [WIDTH-1:0] {name} [0:{len(v) - 1}];" for name, v in arrays.items()
        ),
        join=join,
        bus="\n".join(fill(__name__, f"{name}.v", top=top, **places) for name in templates),
        values="\n".join(
            f"    {name}[{n}] = {width}'h{value:x};"
            for name, values in arrays.items()
            for n, value in enumerate(values)
        ),
    )
