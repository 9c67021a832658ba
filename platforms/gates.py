"""A design as simple gates, either as it is emitted or as synthesis leaves it."""

from pathlib import Path

from ..hdl.errors import require_choice
from . import tools
from .files import cached
from .synthesis import TARGETS
from .verilog import Verilog

__all__: list[str] = []

# Nothing here restructures logic: each vendor cell or operator just turns into gates.
_AS_EMITTED = """
read_verilog -lib rams.v
read_verilog design.v
hierarchy -top {top}
proc
memory_collect
memory_map
"""
_AS_SYNTHESIZED = """
read_verilog design.v
{synthesize} -top {top}
splitnets
write_verilog -noattr netlist.v
design -reset
read_verilog -defer -nosynthesis {models}
read_verilog netlist.v
hierarchy -top {top}
setattr -mod -set keep_hierarchy 1 {top}__*
proc
flatten -wb
"""
_TO_GATES = """
opt_expr -fine
opt_clean
wreduce
techmap
opt_expr -mux_bool -undriven
opt_merge
opt_expr
dffunmap
rename -hide
opt_clean -purge
write_blif -icells -conn -noalias gates.blif
"""


def gate_level(verilog: Verilog, target: str | None) -> Path:
    """A BLIF file, in which RAMs are black boxes. With a ``target``, it is synthesized first."""
    if target is None:
        script = _AS_EMITTED.format(top=verilog.top)
    else:
        require_choice("the target", target, list(TARGETS))
        chosen = TARGETS[target]
        script = _AS_SYNTHESIZED.format(
            top=verilog.top, synthesize=chosen.command, models=chosen.models
        )
    script += _TO_GATES

    def build(folder: Path) -> None:
        (folder / "design.v").write_text(verilog.logic, encoding="utf-8")
        (folder / "rams.v").write_text(verilog.rams, encoding="utf-8")
        tools.yosys("Turning the design into gates", script, folder)

    return cached("gates", [verilog.text, script, tools.version("yosys")], build) / "gates.blif"
