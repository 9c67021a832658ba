"""What differs between FPGA families: the PLL, the constraints, and the tools' arguments."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..routing import ECP5_PLACER
from .catalog import Pin
from .clocks import Pll, ecp5_pll, ice40_pll, xc7_pll

__all__: list[str] = []


@dataclass(frozen=True)
class OpenFlow:
    #: nextpnr's arguments for a platform's part. It reads ``pins`` and writes ``routed``.
    router_arguments: Callable[[Any], list[str]]
    #: The program that packs ``routed`` into ``bitstream``, and its arguments.
    packer: tuple[str, ...]
    suffix: str


@dataclass(frozen=True)
class Family:
    pll: Callable[[float, float], Pll | None]
    #: Takes the pins and the oscillator's MHz.
    constraints: Callable[[Mapping[str, Pin], float], str]
    flow: OpenFlow | None
    #: The share of a part's LUTs that a design can take and still be expected to route.
    routable: float


def _lpf(pins: Mapping[str, Pin], mhz: float) -> str:
    lines = [f'FREQUENCY PORT "oscillator" {mhz:g} MHZ;']
    for name, pin in pins.items():
        attributes = " ".join(f"{key}={value}" for key, value in pin.attributes.items())
        lines += [f'LOCATE COMP "{name}" SITE "{pin.place}";', f'IOBUF PORT "{name}" {attributes};']
    return "\n".join(lines) + "\n"


def _pcf(pins: Mapping[str, Pin], mhz: float) -> str:
    lines = [
        f"set_io {'-pullup yes ' * bool(pin.attributes.get('PULLUP'))}{name} {pin.place}"
        for name, pin in pins.items()
    ]
    return "\n".join([*lines, f"set_frequency oscillator {mhz:g}"]) + "\n"


def _xdc(pins: Mapping[str, Pin], mhz: float) -> str:
    lines = [
        f"set_property {key} {value} [get_ports {name}]"
        for name, pin in pins.items()
        for key, value in {"PACKAGE_PIN": pin.place, **pin.attributes}.items()
    ]
    lines.append(f"create_clock -period {1000 / mhz:g} [get_ports oscillator]")
    lines += ["set_property CFGBVS VCCO [current_design]"]
    lines += ["set_property CONFIG_VOLTAGE 3.3 [current_design]"]
    return "\n".join(lines) + "\n"


def _ecp5_arguments(platform: Any) -> list[str]:
    kind, size = re.findall(r"LFE5U(\w*)-(\d+)F", platform.device)[0]
    device = f"--{f'u{kind.lower()}-' if kind else ''}{size}k"
    part = [device, "--package", platform.package.replace("BG", "CABGA"), "--speed", platform.speed]
    return [*part, *ECP5_PLACER, "--lpf", "pins", "--textcfg", "routed"]


def _ice40_arguments(platform: Any) -> list[str]:
    part = [f"--{platform.device.removeprefix('iCE40')}", "--package", platform.package]
    return [*map(str.lower, part), "--pcf", "pins", "--asc", "routed"]


FAMILIES = {
    "ecp5": Family(
        ecp5_pll, _lpf, OpenFlow(_ecp5_arguments, ("ecppack", "--compress"), ".bit"), 2 / 3
    ),
    "ice40": Family(ice40_pll, _pcf, OpenFlow(_ice40_arguments, ("icepack",), ".bin"), 2 / 3),
    "xc7": Family(xc7_pll, _xdc, None, 0.8),
}
