"""The host's side of the port protocol, over any transport."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, overload

from ..hdl import Field, InputError, Operation, Status
from ..hdl.errors import require_choice
from ..hdl.stream.protocol import ATTEMPTS, by_set, set_byte
from ..hdl.stream.slots import ERASE_KEY, LOAD_KEY, slot_operations
from .sets import set_named
from .shares import join_results, refresh_operands, split_operands

__all__ = ["CoreError", "HeldKey", "Host", "ProtocolError"]

_MEANINGS = {
    Status.UNKNOWN_COMMAND: "no such operation, parameter set or key slot",
    Status.BAD_LENGTH: "a wrong number or length of operands",
    Status.BAD_KEY: "the key failed its input check",
    Status.INVALID: "the signature or ciphertext is invalid",
    Status.RETRY: "these coins did not serve",
    Status.NOTHING_HELD: "the command before it was not a successful sign_offline",
}


class CoreError(RuntimeError):
    """The core answered with a ``status`` other than 0."""

    def __init__(self, operation: str, status: Status, slot: int = 0) -> None:
        meaning = _MEANINGS[status]
        if slot and status == Status.NOTHING_HELD:
            meaning = f"slot {slot} holds no key of this parameter set"
        super().__init__(f"{operation} gave status {status.value}: {meaning}")
        self.status = status


class ProtocolError(RuntimeError):
    """The core broke the port protocol, or did not answer."""


@dataclass(frozen=True)
class HeldKey:
    """Stands for the secret key in a core's ``slot``. With a ``set``, calls need not name it."""

    slot: int
    set: str | None = None


SecretKey = bytes | HeldKey


class Transport(Protocol):
    def send(self, packets: Sequence[bytes]) -> None: ...

    def receive(self) -> bytes: ...

    def recover(self, again: bool) -> None:
        """Drop what an unfinished exchange left. Keys stay, and held work to try it ``again``."""
        ...

    @property
    def cycles(self) -> int:
        """From the first word of the latest ``send`` to the latest word received, inclusive."""
        ...


def command_packet(code: int, operands: int, set_number: int = 0, slot: int = 0) -> bytes:
    return bytes([code, operands, set_number, slot]).ljust(8, b"\0")


def command_for(operation: Operation, among: Sequence[Operation], slot: int = 0) -> bytes:
    number = set_byte(operation, among)
    return command_packet(operation.code, len(operation.operands), number, slot)


def _set_of(key: SecretKey, named: str | None) -> str | None:
    return key.set if named is None and isinstance(key, HeldKey) else named


def _require_length(field: Field, size: int) -> None:
    if not field.any_length and size != field.size:
        raise InputError(f"{field.name} must be {field.size} bytes, not {size}")
    if field.longest is not None and size > field.longest:
        raise InputError(f"{field.name} must be at most {field.longest} bytes, not {size}")


class Host:
    """Runs a core's operations on bytes. ``cycles`` has each one's count from its latest run.

    Where ``coins`` are left out, they come from the core's ``entropy_port``, or else from the
    system's random generator. So does a masked core's seed. Its callers give and get whole values.

    A call needs its ``set`` if the host has none, and several of the core's have that operation.
    On a core with ``slots``, a :class:`HeldKey` goes wherever a secret key does.

    A call may be interrupted at any point. The next one then starts afresh.
    """

    def __init__(
        self,
        transport: Transport,
        operations: Sequence[Operation],
        set: str | None = None,
        *,
        slots: int = 0,
        entropy_port: bool = False,
    ) -> None:
        self._transport, self._operations = transport, tuple(operations)
        self._slots, self._entropy_port = slots, entropy_port
        self._sets = by_set(operations)
        self._usual_set = None if set is None else set_named(set, self._sets)
        self.cycles: dict[str, int] = {}
        #: An operation whose answer has not been read to its end.
        self._unfinished: Operation | str | None = None

    @overload
    def keygen(
        self, coins: bytes | None = None, *, set: str | None = None
    ) -> tuple[bytes, bytes]: ...
    @overload
    def keygen(
        self, coins: bytes | None = None, *, set: str | None = None, slot: int
    ) -> tuple[bytes, HeldKey]: ...
    def keygen(
        self, coins: bytes | None = None, *, set: str | None = None, slot: int | None = None
    ) -> tuple[bytes, SecretKey]:
        """The public key and the secret key, which stays in any ``slot`` that is given."""
        public_key, *secret = self.call("keygen", coins, set=set, slot=slot)
        if slot is None:
            return public_key, secret[0]
        return public_key, HeldKey(slot, self._operation("keygen", set, slot).set)

    def load_key(self, secret_key: bytes, slot: int, *, set: str | None = None) -> HeldKey:
        """Check a key, and put it in ``slot``. If that fails, the slot keeps what it had."""
        self.call(LOAD_KEY, secret_key, set=set, slot=slot)
        return HeldKey(slot, self._operation(LOAD_KEY, set, slot).set)

    def erase_key(self, slot: int | HeldKey) -> None:
        """Empty a slot, whatever it holds."""
        any_set = next((op.set for op in slot_operations(self._operations)), None)
        self.call(ERASE_KEY, set=any_set, slot=slot.slot if isinstance(slot, HeldKey) else slot)

    def hash(self, message: bytes, size: int | None = None, *, set: str | None = None) -> bytes:
        """The digest. For SHAKE, ``size`` is the bytes to give."""
        operation = self._operation("hash", set)
        fixed = operation.operands[0].equals
        if size is None and not fixed:
            raise InputError(f"{operation.set} needs the digest's size")
        size = fixed if size is None else size
        require_choice("the digest's size", size, [fixed] if fixed else range(1 << 32))
        (digest,) = self.call("hash", (size or 0).to_bytes(4, "little"), message, set=set)
        return digest

    def encaps(
        self, public_key: bytes, coins: bytes | None = None, *, set: str | None = None
    ) -> tuple[bytes, bytes]:
        """The ciphertext and the shared secret. Coins that it draws itself, it may draw again."""
        size = 0 if self._entropy_port else self._operation("encaps", set).operands[-1].redrawn
        redraw = (lambda attempt: secrets.token_bytes(size)) if coins is None else None
        ciphertext, shared_secret = self.call("encaps", public_key, coins, redraw=redraw, set=set)
        return ciphertext, shared_secret

    def decaps(self, secret_key: SecretKey, ciphertext: bytes, *, set: str | None = None) -> bytes:
        """The shared secret, which for an altered ciphertext is the rejection key."""
        (shared_secret,) = self.call("decaps", secret_key, ciphertext, set=set)
        return shared_secret

    def sign(
        self,
        secret_key: SecretKey,
        message: bytes,
        coins: bytes | None = None,
        *,
        context: bytes = b"",
        set: str | None = None,
    ) -> bytes:
        """The signature, without the message.

        In ML-DSA, coins of zeros sign deterministically. In SDitH, which has no ``context``, the
        same coins must never sign two messages.
        """
        contexts = self._contexts("sign", _set_of(secret_key, set), context)
        (signature,) = self.call("sign", secret_key, coins, *contexts, message, set=set)
        return signature

    def verify(
        self,
        public_key: bytes,
        signature: bytes,
        message: bytes,
        *,
        context: bytes = b"",
        set: str | None = None,
    ) -> bool:
        """Whether the signature is valid. A key that fails its check raises :class:`CoreError`."""
        contexts = self._contexts("verify", set, context)
        return self._accepts("verify", public_key, signature, *contexts, message, set=set)

    def sign_mu(
        self,
        secret_key: SecretKey,
        mu: bytes,
        coins: bytes | None = None,
        *,
        set: str | None = None,
    ) -> bytes:
        """As :meth:`sign`, from ML-DSA's 64-byte hash of the key, the context and the message."""
        (signature,) = self.call("sign_mu", secret_key, coins, mu, set=set)
        return signature

    def verify_mu(
        self, public_key: bytes, signature: bytes, mu: bytes, *, set: str | None = None
    ) -> bool:
        """As :meth:`verify`, from that hash."""
        return self._accepts("verify_mu", public_key, signature, mu, set=set)

    def sign_offline(
        self, secret_key: bytes, coins: bytes | None = None, *, set: str | None = None
    ) -> None:
        """The work of :meth:`sign` that needs no message. The core holds it for the next call."""
        self.call("sign_offline", secret_key, coins, set=set)

    def sign_online(self, message: bytes, *, set: str | None = None) -> bytes:
        """The signature. It must follow :meth:`sign_offline`, whose work it uses up."""
        (signature,) = self.call("sign_online", message, set=set)
        return signature

    def call(
        self,
        name: str,
        *operands: SecretKey | None,
        set: str | None = None,
        slot: int | None = None,
        check_lengths: bool = True,
        redraw: Callable[[int], bytes] | None = None,
    ) -> list[bytes]:
        """Run an operation by name. Raises :class:`CoreError` if the core refuses it.

        Coins may be None. Without ``check_lengths``, an operand of the wrong length goes on to the
        core. If coins do not serve, ``redraw(attempt)`` gives bytes for their end, which push out
        their first.
        """
        if operands and isinstance(key := operands[0], HeldKey):
            set, slot, operands = _set_of(key, set), key.slot, operands[1:]
        operation = self._operation(name, set, slot)
        fields = (operation.plain or operation).operands
        if len(operands) != len(fields):
            raise InputError(f"{name} takes {', '.join(field.name for field in fields)}")
        values = [self._value(*each, check_lengths) for each in zip(fields, operands, strict=True)]
        packets = split_operands(operation, values, secrets.token_bytes)
        if operation.plain and self._entropy_port:
            packets[0] = b""  # the seed of the masks
        for attempt in range(ATTEMPTS - 1) if redraw and fields[-1].redrawn else ():
            try:
                return self.exchange(name, packets, set=set, slot=slot)
            except CoreError as error:
                if error.status != Status.RETRY or not redraw:
                    raise
                more = redraw(attempt)
                packets[-1] = packets[-1][len(more) :] + more
        return join_results(operation, self.exchange(name, packets, set=set, slot=slot))

    def exchange(
        self,
        name: str,
        packets: Sequence[bytes],
        *,
        set: str | None = None,
        slot: int | None = None,
    ) -> list[bytes]:
        """Run an operation on the packets that cross the ports, unchecked and unsplit.

        Shares are refreshed on the way, since a core leaks a key that comes twice in the same.
        """
        operation = self._operation(name, set, slot)
        packets = refresh_operands(operation, packets, secrets.token_bytes)
        if self._unfinished:
            self._transport.recover(again=self._unfinished == operation)
        self._unfinished, number = operation, set_byte(operation, self._operations)
        command = command_packet(operation.code, len(packets), number, slot or 0)
        self._transport.send([command, *packets])
        reply = self._receive("status", 8)
        if any(reply[1:]) or reply[0] not in list(Status):
            raise ProtocolError(f"the core gave the status packet {reply.hex()}")
        if reply[0] != Status.DONE:
            self._unfinished = None
            raise CoreError(name, Status(reply[0]), slot or 0)
        results = [
            self._receive(f.name, int.from_bytes(packets[0], "little") if f.any_length else f.size)
            for f in operation.results
        ]
        self.cycles[name], self._unfinished = self._transport.cycles, None
        return results

    def _operation(self, name: str, set: str | None, slot: int | None = None) -> Operation:
        forms = self._operations
        if slot is not None:
            if not self._slots:
                raise InputError("this core has no key slots; build it with slots=N")
            require_choice("the slot", slot, range(1, self._slots + 1))
            forms = slot_operations(forms)
        set = self._usual_set if set is None else set
        having = [op.set for op in forms if op.name == name]
        chosen = set_named(set, having if having and set is None else self._sets)
        offered = {op.name: op for op in forms if op.set == chosen}
        if name not in offered:
            owner, where = (
                chosen if len(self._sets) > 1 else "this core",
                " for a slot" * bool(slot),
            )
            raise InputError(
                f"{owner} has no {name!r}{where}; it has {', '.join(offered) or 'none'}"
            )
        return offered[name]

    def _value(self, field: Field, given: SecretKey | None, check_length: bool) -> bytes:
        if given is None and field.random:
            return b"" if self._entropy_port else secrets.token_bytes(field.size)
        if not isinstance(given, bytes | bytearray):
            raise InputError(f"{field.name} must be bytes, not {type(given).__name__}")
        if check_length:
            _require_length(field, len(given))
        return given

    def _contexts(self, name: str, set: str | None, context: bytes) -> list[bytes]:
        """The context's operand, in a scheme that has one."""
        operation = self._operation(name, set)
        if any(field.name == "context" for field in operation.operands):
            return [context]
        if context:
            raise InputError(f"{operation.set} takes no context")
        return []

    def _accepts(self, name: str, *operands: bytes, set: str | None) -> bool:
        try:
            self.call(name, *operands, set=set)
        except CoreError as error:
            if error.status != Status.INVALID:
                raise
            return False
        return True

    def _receive(self, name: str, size: int) -> bytes:
        packet = self._transport.receive()
        if len(packet) != size:
            raise ProtocolError(f"the core gave {len(packet)} bytes of {name}, not {size}")
        return packet
