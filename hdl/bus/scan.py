"""A wrapper for timing a design that has more ports than a package has pins."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

__all__: list[str] = []


class ScanWrapper(wiring.Component):
    """Shifts ``component``'s inputs in and its outputs out, so that none is optimized away."""

    scan_in: Signal
    capture: Signal
    scan_out: Signal

    def __init__(self, component: Any) -> None:
        self._component = component
        ports = [(m.flow, Value.cast(v)) for _, m, v in component.signature.flatten(component)]
        self._inputs = Cat(value for flow, value in ports if flow == In)
        self._outputs = Cat(value for flow, value in ports if flow == Out)
        super().__init__({"scan_in": In(1), "capture": In(1), "scan_out": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.design = self._component
        inputs, outputs = Signal(len(self._inputs)), Signal(len(self._outputs))
        captured = Signal.like(outputs)
        m.d.sync += [
            inputs.eq(Cat(self.scan_in, inputs)),
            outputs.eq(self._outputs),
            captured.eq(Mux(self.capture, outputs, captured >> 1)),
        ]
        m.d.comb += [self._inputs.eq(inputs), self.scan_out.eq(captured[0])]
        return m
