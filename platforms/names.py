"""The names in emitted Verilog."""

import re
from itertools import count

from ..hdl import Design, InputError

__all__: list[str] = []

DEFAULT_PREFIX = "pqhdl"

_MODULE = re.compile(r"^module (\S+)\n.*?^end\n", re.MULTILINE | re.DOTALL)
_INSTANCE = re.compile(r"^  cell (\\\S+) \S+\n.*?^  end\n", re.MULTILINE | re.DOTALL)
_CONNECTION = re.compile(r"^    connect (\S+) (.*)", re.MULTILINE)
_NAME = re.compile(r"\\\S+")
#: How Amaranth starts the name of a port that is only part of a signal.
_PART = "\\port$"
#: The words of Verilog and SystemVerilog that the source uses as names.
_KEYWORDS = {
    "before",
    "bit",
    "byte",
    "cell",
    "context",
    "end",
    "final",
    "join",
    "output",
    "program",
    "release",
    "wait",
}


def require_identifier(what: str, name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,31}", name):
        raise InputError(
            f"{what} cannot be {name!r}; give a letter, then up to 31 letters, digits or _"
        )


def top_name(design: Design, prefix: str = DEFAULT_PREFIX) -> str:
    """The top module's name, which also starts every other module's, and every name in C."""
    require_identifier("the prefix", prefix)
    return f"{prefix}_{plain_name(design.label)}"


def plain_name(name: str) -> str:
    stem = re.sub(r"\W+", "_", name.replace(".", "__"))
    return stem + "_" * (stem in _KEYWORDS)


def tidy_names(netlist: str, top: str) -> str:
    """RTLIL whose modules and signals all have names that Verilog need not escape."""
    netlist = re.sub(
        rf"\\{top}\.\S+", lambda path: re.sub(r"\$\d+", "", path[0]).replace(".", "__"), netlist
    )
    renames: dict[str, dict[str, str]] = {}
    outer_names: dict[tuple[str, str], str] = {}
    for module in _MODULE.finditer(netlist):  # each comes before those inside it
        own = renames[module[1]] = _plain_names(module[0], module[1], outer_names)
        connections = [
            (instance[1], port, re.sub(r"^\{ ", "", value).partition(" ")[0])
            for instance in _INSTANCE.finditer(module[0])
            for port, value in _CONNECTION.findall(instance[0])
        ]
        # A wire with no name of its own takes that of a named port on it.
        names = {wire: port for _, port, wire in connections if not port.startswith(_PART)}
        for kind, port, wire in connections:
            named = own.get(wire, wire) if _NAME.match(wire) else names.get(wire, port)
            outer_names[kind, port] = named

    def rename_ports(instance: re.Match[str]) -> str:
        ports = renames.get(instance[1], {})
        # The mark keeps a port from being taken for a wire of the same name outside.
        return _CONNECTION.sub(
            lambda c: f"    connect \0{ports.get(c[1], c[1])[1:]} {c[2]}", instance[0]
        )

    def rename_wires(module: re.Match[str]) -> str:
        text, own = _INSTANCE.sub(rename_ports, module[0]), renames[module[1]]
        return _NAME.sub(lambda name: own.get(name[0], name[0]), text).replace("\0", "\\")

    return _MODULE.sub(rename_wires, netlist)


def _plain_names(text: str, module: str, outer: dict[tuple[str, str], str]) -> dict[str, str]:
    """New names for fields, keywords, and what Amaranth has numbered or left unnamed."""
    declared: list[str] = re.findall(r"^  (?:wire|cell) .*?(\\\S+)$", text, re.MULTILINE)
    taken, renames = set(_NAME.findall(text)), {}
    for name in declared:
        source = outer.get((module, name), name) if name.startswith(_PART) else name
        stem = plain_name(re.sub(r"\$\d+|\]|^\\\$?", "", source))
        if stem != name[1:]:
            candidates = (rf"\{stem}_{n}" if n > 1 else rf"\{stem}" for n in count(1))
            renames[name] = next(other for other in candidates if other not in taken)
            taken.add(renames[name])
    return renames
