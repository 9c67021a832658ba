"""Names for runs of words in the mover's store, and the steps that move them."""

from dataclasses import dataclass

from .mover import STORE
from .packet import WORD_BYTES
from .sequencer import Step, start

__all__: list[str] = []

MOVER = "mover"


@dataclass(frozen=True)
class Slot:
    address: int
    words: int

    def split(self, *sizes: int) -> list["Slot"]:
        """Consecutive parts of ``sizes`` bytes, which must fill the slot."""
        parts = Allocator(self.address)
        slots = [parts.take(size) for size in sizes]
        if parts.end != self.address + self.words:
            raise ValueError(f"parts of {sizes} bytes do not fill {self.words} words")
        return slots


@dataclass
class Allocator:
    end: int = 0

    def take(self, size: int) -> Slot:
        """A new slot of ``size`` bytes, a whole number of words."""
        slot = Slot(self.end, whole_words(size))
        self.end += slot.words
        return slot


def whole_words(size: int) -> int:
    if size % WORD_BYTES:
        raise ValueError(f"{size} bytes are not a whole number of words")
    return size // WORD_BYTES


def move(
    source: str | Slot, *sinks: str | Slot, size: int | None = None, closes: bool = False
) -> Step:
    """Move ``size`` bytes, or as many as the slot at either end holds."""
    read = [source] if isinstance(source, Slot) else []
    written = [sink for sink in sinks if isinstance(sink, Slot)]
    (count,) = {slot.words for slot in read + written} | ({whole_words(size)} if size else set())
    if count == 0:
        return Step()
    return start(
        MOVER,
        source=STORE if read else source,
        sinks=[STORE if isinstance(sink, Slot) else sink for sink in sinks],
        count=count,
        closes=closes,
        read_at=read[0].address if read else 0,
        write_at=written[0].address if written else 0,
    )
