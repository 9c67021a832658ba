"""A synthesized block as a netlist, a cell library and a configuration for PROLEAD 2.0."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ...hdl import Design, InputError
from ...hdl.bus.pins import Pins
from ...hdl.masking.standalone import MaskedPipeline
from ...platforms.verilog import convert
from .campaign import DEFAULT_TARGET, require_masked
from .dealer import Dealer
from .netlist import ONE, ZERO, Netlist, load_netlist
from .subjects import BlockSubject

__all__: list[str] = []

FILES = ("design.v", "library.lib", "config.set")
COMMAND = "PROLEAD -lf library.lib -ln pqhdl -df design.v -mn top -cf config.set -rf ."
_LIBRARY = """Library
pqhdl

Reg
1 FLIPFLOP
2 CLOCK D
1 Q
((not CLOCK) and Q) or (CLOCK and D)

Gate
1 GATE
4 A B C D
1 Y
((A xor B) and C) xor D

"""
#: The input is new, then held while the block moves on, then held through a stall.
_LOADS, _READY = (1, 1, 0, 0), (1, 1, 1, 0)
#: A block with a loop is probed for this long, from its first word.
_FOLD_CYCLES, _FOLD_WORDS = 40, 3
#: PROLEAD runs 64 simulations at a time, and wants whole steps.
_STEP = 64 * 100


class _Cells:
    """Those of ``netlist``, whose nets get names that start with ``prefix``."""

    def __init__(self, netlist: Netlist, prefix: str, inputs: Mapping[str, Sequence[str]]) -> None:
        wires = {net: f"{prefix}{net}" for net in netlist.gates[:, 4].tolist()}
        for _, net, place in netlist.flip_flops.tolist():
            wires[net] = "_".join([f"{prefix}{net}", *netlist.places[place]])
        self._netlist, self.wires = netlist, list(wires.values())
        self._names = {ZERO: "1'b0", ONE: "1'b1"} | wires
        for port in netlist.inputs.keys() & inputs.keys():
            self._names.update(zip(netlist.inputs[port].tolist(), inputs[port], strict=True))

    def named(self, nets: np.ndarray) -> list[str]:
        return [self._names.get(net, "1'b0") for net in nets.tolist()]

    def output(self, port: str) -> list[str]:
        return self.named(self._netlist.outputs[port])

    def __iter__(self) -> Iterator[tuple[str, dict[str, str]]]:
        for row in self._netlist.gates:
            yield "GATE", dict(zip("ABCDY", self.named(row[:5]), strict=True))
        for given, held in map(self.named, self._netlist.flip_flops[:, :2]):
            yield "FLIPFLOP", {"CLOCK": "clock", "D": given, "Q": held}


def _verilog(subject: BlockSubject, target: str) -> tuple[str, dict[str, int]]:
    """And the widths of its buses."""
    block = load_netlist(subject.verilog, target)
    dealer = Dealer(subject)
    buses = {"secret": len(dealer.secret), "draw": len(dealer.draw), "random": subject.random_bits}
    controls = ("aresetn", "load", "i_valid", "i_last", "o_ready")
    pins = {name: [f"{name}[{n}]" for n in range(width)] for name, width in buses.items()}
    pins |= {name: [name] for name in controls}
    dealt = _Cells(load_netlist(convert(Pins(dealer), "dealer"), None), "dealer", pins)
    shares = iter(dealt.output("shares"))
    pins |= {port: [next(shares) for _ in block.inputs[port]] for port in subject.shared_ports()}
    tested = _Cells(block, "net", pins)

    results = tested.output("o_data")
    cells = [*dealt, *tested]
    for n, net in enumerate(results):
        cells.append(
            ("GATE", {"A": "1'b0", "B": "1'b0", "C": "1'b0", "D": net, "Y": f"result[{n}]"})
        )
    # Its parser wants two bits or more in a bus.
    widths = {name: max(2, width) for name, width in buses.items()}
    lines = [f"module top (clock, {', '.join([*controls, *buses])}, result);"]
    lines += [f"input {name};" for name in ("clock", *controls)]
    lines += [f"input [{width - 1}:0] {name};" for name, width in widths.items()]
    lines += [f"output [{len(results) - 1}:0] result;"]
    lines += [f"wire {name};" for name in (*dealt.wires, *tested.wires)]
    for n, (kind, ports) in enumerate(cells):
        lines.append(f"{kind} cell{n} ({', '.join(f'.{p}({net})' for p, net in ports.items())});")
    return "\n".join([*lines, "endmodule", ""]), widths


def _configuration(subject: BlockSubject, widths: Mapping[str, int], traces: int) -> str:
    pattern, first, cycles = len(_READY), 2, _FOLD_CYCLES
    if isinstance(subject.block, MaskedPipeline):  # once it is full, for one whole pattern
        first = 3 + -(-subject.block.unit.latency * pattern // sum(_READY))
        cycles = first + pattern - 1
    secret, draw, random = (f"[{width - 1}:0]" for width in widths.values())
    inputs = []
    for cycle in range(cycles):
        levels = {"aresetn": cycle > 0, "load": _LOADS[cycle % pattern], "i_valid": cycle > 1}
        levels |= {"i_last": cycle > _FOLD_WORDS, "o_ready": _READY[cycle % pattern]}
        inputs += [f"{secret} secret group_in0{secret}"]
        inputs += [f"{pin} 1'b{level:d}" for pin, level in levels.items()]
    bits, simulations = widths["secret"], -(-traces // _STEP) * _STEP
    settings = {
        "max_no_of_threads": 1,
        "no_of_groups": "\n".join(["2", f"{bits}'b{'$' * bits}", f"{bits}'b{'0' * bits}"]),
        "clock_signal_name": "clock",
        "max_clock_cycle": cycles,
        "no_of_always_random_inputs": f"2\n{draw} draw\n{random} random",
        "no_of_initial_inputs": len(inputs) // cycles,
        "no_of_initial_clock_cycles": "\n".join([str(cycles), *inputs]),
        "end_condition": f"ClockCycles {cycles}",
        "end_wait_cycles": 0,
        "order_of_test": 1,
        "multivariate_test": "no",
        "transitional_leakage": "yes",
        "compact_distributions": "no",
        "minimize_probe_sets": "yes",
        "no_of_test_clock_cycles": f"1\n{first}-{cycles}",
        "no_of_simulations": simulations,
        "no_of_step_simulations": _STEP,
        "no_of_step_write_results": simulations,
        "no_of_entries_in_report": 10,
        "probes_include": "all",
        "probes_exclude": "2\ndealer*\nsecret*",
    }
    return "".join(f"{name} {value}\n" for name, value in settings.items())


def prolead_files(design: Design, traces: int, target: str | None = None) -> dict[str, str]:
    """Zero against random secrets, with glitches and transitions, in ``traces`` or more."""
    require_masked(design)
    if design.operations:
        raise InputError("PROLEAD cannot take a core's RAMs; give a block, such as masked-and")
    subject = BlockSubject(design, masks_off=False)
    verilog, widths = _verilog(subject, target or DEFAULT_TARGET)
    return dict(
        zip(FILES, (verilog, _LIBRARY, _configuration(subject, widths, traces)), strict=True)
    )
