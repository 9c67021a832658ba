"""The commands, operands, results and statuses that cross a core's ports."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass

from ..sets import SET_NUMBERS

__all__ = ["Field", "Operation", "Part", "Status"]

#: How often a host tries coins that may not serve. It is HILA5's limit, where 1 in 100 fail.
ATTEMPTS = 100


class Status(enum.IntEnum):
    """Byte 0 of a status packet. Of several errors, a core gives the lowest."""

    DONE = 0
    UNKNOWN_COMMAND = 1
    BAD_LENGTH = 2
    BAD_KEY = 3
    INVALID = 4
    RETRY = 5
    NOTHING_HELD = 6


class SlotUse(enum.IntEnum):
    """What a command does with the key slot that it names."""

    NONE = 0
    READS = 1
    FILLS = 2
    ERASES = 3


@dataclass(frozen=True)
class Part:
    """What a masked core's packet holds: the bytes from ``offset`` on, ``of`` a plain packet."""

    of: str
    offset: int
    #: None if they are sent once, in the clear.
    share: int | None = None
    #: Shares add modulo this, as numbers of ``bits`` bits packed low bits first. None is XOR.
    modulus: int | None = None
    bits: int = 8
    #: The core refuses any of those numbers, read as signed, that lies beyond this.
    bound: int | None = None


@dataclass(frozen=True)
class Field:
    """An operand or a result: one packet of ``size`` bytes."""

    name: str
    size: int
    secret: bool
    part: Part | None = None
    #: For coins, how the scheme's reference draws them: so many calls for so many bytes, in turn.
    #: Empty means one call. It matters only to a deterministic generator.
    draws: tuple[tuple[int, int], ...] = ()
    #: For coins that may not serve: drop this many bytes from the front, and draw as many more.
    redrawn: int = 0
    #: For a message, which may have any length. Its ``size`` is 0. A result of this kind has as
    #: many bytes as the first operand says.
    any_length: bool = False
    #: For one of any length, the most bytes that the core takes. More give status 2.
    longest: int | None = None
    #: For a number that the set allows just one of. Any other gives status 2.
    equals: int | None = None
    #: For coins and mask seeds, which an entropy port can give.
    random: bool = False


@dataclass(frozen=True)
class Operation:
    """A command, with its packets in the order that they cross the ports."""

    name: str
    code: int
    operands: tuple[Field, ...]
    results: tuple[Field, ...]
    #: In a masked core, the operation whose packets these are the parts of.
    plain: "Operation | None" = None
    #: The operation whose work this one finishes. It must have succeeded just before.
    follows: str | None = None
    #: The parameter set, by the name of the core that has it alone.
    set: str = ""
    #: In the form that names a key slot: what it does there, and with what ``key``.
    slot: SlotUse = SlotUse.NONE
    key: Field | None = None

    @property
    def set_number(self) -> int:
        """Byte 2 of its command. A set from outside the catalog has just 0, "the only set"."""
        return SET_NUMBERS.get(self.set, 0)


def by_set(operations: Sequence[Operation]) -> dict[str, tuple[Operation, ...]]:
    return {op.set: tuple(same for same in operations if same.set == op.set) for op in operations}


def set_byte(operation: Operation, among: Sequence[Operation]) -> int:
    """What a host sends: 0 for a core's only set, which chips without the numbers take too."""
    return operation.set_number if any(op.set != operation.set for op in among) else 0


def operation_names(operations: Sequence[Operation]) -> list[str]:
    """Each once, however many sets have it."""
    return list(dict.fromkeys(op.name for op in operations))


def coins(*draws: int | tuple[int, int], redrawn: int = 0) -> Field:
    """Coins that are drawn in calls of these sizes. A pair is a count of calls and their size."""
    runs = tuple(draw if isinstance(draw, tuple) else (1, draw) for draw in draws)
    size = sum(calls * each for calls, each in runs)
    runs = () if runs == ((1, size),) else runs
    return Field("coins", size, True, draws=runs, redrawn=redrawn, random=True)


def kem_operations(
    *,
    public_key: int,
    secret_key: int,
    ciphertext: int,
    shared_secret: int,
    keygen_coins: Field,
    encaps_coins: Field,
) -> tuple[Operation, ...]:
    """The three operations of a KEM, from its sizes in bytes."""
    pk = Field("public_key", public_key, secret=False)
    sk = Field("secret_key", secret_key, secret=True)
    ct = Field("ciphertext", ciphertext, secret=False)
    ss = Field("shared_secret", shared_secret, secret=True)
    return (
        Operation("keygen", 1, (keygen_coins,), (pk, sk)),
        Operation("encaps", 2, (pk, encaps_coins), (ct, ss)),
        Operation("decaps", 3, (sk, ct), (ss,)),
    )


def signature_operations(
    *, public_key: int, secret_key: int, signature: int, keygen_coins: Field, sign_coins: Field
) -> tuple[Operation, ...]:
    """The three operations of a signature scheme, and signing in two parts."""
    pk = Field("public_key", public_key, secret=False)
    sk = Field("secret_key", secret_key, secret=True)
    signed = Field("signature", signature, secret=False)
    message = Field("message", 0, secret=False, any_length=True)
    return (
        Operation("keygen", 1, (keygen_coins,), (pk, sk)),
        Operation("sign", 4, (sk, sign_coins, message), (signed,)),
        Operation("verify", 5, (pk, signed, message), ()),
        Operation("sign_offline", 6, (sk, sign_coins), ()),
        Operation("sign_online", 7, (message,), (signed,), follows="sign_offline"),
    )
