"""A core's registers, on the compiled Verilog of its Wishbone bus."""

from amaranth import Module, Mux

from pqhdl.hdl.bus import on_bus
from pqhdl.hdl.bus.pins import Pins
from pqhdl.hdl.stream.shell import CorePorts
from pqhdl.platforms.names import top_name
from pqhdl.platforms.verilog import convert
from pqhdl.sim.engines.compiled import VerilogLink
from pqhdl.sim.engines.link import Word


class _Accesses(CorePorts):
    """A word on ``i`` has a value, an offset, and whether to write. ``o`` has what was read."""

    def __init__(self, design):
        self._device = on_bus(design, "wishbone")
        super().__init__(self._device)

    def elaborate(self, platform):
        m, wb, asked = Module(), self._device.wb, self.i.payload.data
        m.submodules.device = self._device
        self.pass_all(m, self._device)
        m.d.comb += [wb.cyc.eq(self.i.valid), wb.stb.eq(self.i.valid), wb.sel.eq(15)]
        m.d.comb += [wb.dat_w.eq(asked[:32]), wb.adr.eq(asked[34:44]), wb.we.eq(asked[44])]
        m.d.comb += [self.i.ready.eq(wb.ack), self.o.valid.eq(wb.ack)]
        m.d.comb += self.o.payload.eq(Mux(wb.ack, wb.dat_r | 1 << 72 | 0xF << 64, 0))
        return m


class CompiledBus:
    """``traffic`` has each access: whether it wrote, its offset, and the value that crossed."""

    def __init__(self, design):
        self.link, self.traffic = (
            VerilogLink(convert(Pins(_Accesses(design)), top_name(design))),
            [],
        )
        self.link.reset()

    def _access(self, writes, offset, value=0):
        self.link.send_words([Word(value | offset << 32 | writes << 44, 0xFF, True)])
        read = int.from_bytes(self.link.receive(), "little")
        self.traffic.append((writes, offset, value if writes else read))
        return read

    def read(self, offset):
        return self._access(False, offset)

    def write(self, offset, value):
        self._access(True, offset, value)
