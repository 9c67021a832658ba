"""One call of firmware, with its known answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .image import Image
from .machine import Argument, Machine, Returned

__all__: list[str] = []


class WrongResult(RuntimeError):
    """Firmware did not give its known answer, so its cycles mean nothing."""


@dataclass(frozen=True)
class Workload:
    operation: str
    function: str
    arguments: Sequence[Argument]
    results: Sequence[bytes] = ()
    #: From the buffers to the results.
    join: Callable[[Sequence[bytes]], Sequence[bytes]] = list
    #: For a rate, the bytes that it handles.
    size: int | None = None
    warm: bool = False
    #: An earlier call, which is not timed. Its buffers are the first arguments.
    after: "Workload | None" = None

    def attempt(self, machine: Machine, image: Image) -> Returned:
        prepared = self.after.attempt(machine, image).buffers if self.after else ()
        return machine.call(image, self.function, *prepared, *self.arguments, warm=self.warm)

    def run(self, machine: Machine, image: Image) -> Returned:
        returned = self.attempt(machine, image)
        if returned.status or list(self.join(returned.buffers)) != list(self.results):
            fault = f"status {returned.status}" if returned.status else "a wrong result"
            raise WrongResult(f"{self.operation} gave {fault}")
        return returned
