"""The frames of the serial link. ``docs/serial.md`` gives the protocol."""

import enum

from amaranth.lib import data

__all__: list[str] = []

LINK_VERSION = 1
DEFAULT_BAUD = 115_200
#: A silence of this many bit times ends a frame, finished or not.
IDLE_BITS = 1 << 14

#: The buffer holds a whole request, so it bounds a message.
LONGEST_MESSAGE = 4096

CELL_BYTES = 9
CHECKSUM_BYTES = 4
#: A cell's first byte. ``count`` is how many of the other eight belong to the packet.
TAG = data.StructLayout({"count": 4, "last": 1, "secret": 1, "final": 1, "zeroize": 1})
#: What ends a reply. Its tag has ``final``, and a :class:`LinkStatus` for ``count``.
TRAILER = data.StructLayout(
    {"tag": TAG, "version": 8, "operations": 16, "core": 32, "clock_hz": 32, "cycles": 32}
)


class LinkStatus(enum.IntEnum):
    DONE = 0
    BAD_CHECKSUM = 1
    CUT_SHORT = 2
    TOO_LONG = 3
    NOT_ONE_COMMAND = 4
