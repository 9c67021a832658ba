"""Where ML-DSA's program differs in shares: no check has a flag until it is declassified."""

from collections.abc import Callable

from ...program.algebra import Polynomial, Stored
from ...program.names import NONZERO
from ...program.values import NOTHING, Bytes, Flag
from ...stream.packet import WORD_BYTES
from ...stream.steps import start
from .masked_units import Job
from .program import SUM, WORK, MlDsa
from .rounding import Task

PARITIES, KEY_ALARM, ATTEMPT_ALARM = "parities", "key_alarm", "attempt_alarm"


class MaskedMlDsa(MlDsa):
    #: A half cannot ask for a digest while it still takes one.
    _digests_ahead = 0
    _faults = NOTHING

    def _store_key(self, rho: Bytes, *vectors: Bytes) -> list[list[Stored]]:
        self._wait_for_shares(*vectors)
        return super()._store_key(rho, *vectors)

    def check_key(self, secret_key: Bytes) -> None:
        self._wait_for_shares(secret_key.split(*self._p.key_sizes[:3])[-1])
        super().check_key(secret_key)

    def _wait_for_shares(self, *vectors: Bytes) -> None:
        """Decoding takes both shares at once, and the port brings one after the other."""
        if not self.in_slot:
            self.keep(Bytes.join(vectors))

    def _check_secret(self, part: Bytes) -> None:
        self._unpack_secret(part)

    def _unpack_secret(self, part: Bytes) -> Polynomial:
        secret = self._unpack(part)
        self.keep(self._check(Job.SECRET, self.apply(SUM, secret)))  # the key has the mover
        return secret

    def _bad_key(self) -> Flag:
        return self._alarm(KEY_ALARM, "it is 0 for every valid key")

    def _attempt(self) -> int:
        attempt = super()._attempt()
        self.run(start(ATTEMPT_ALARM) & start(PARITIES, bits=self._p.w1_bits))
        return attempt

    def _refusal(self) -> Flag:
        return self._alarm(ATTEMPT_ALARM, "its chance does not depend on the key")

    def _respond(self, j: int, entry: Polynomial) -> Callable[[], Bytes]:
        """z is encoded only once it has passed."""
        stored = self.store(WORK, j, entry)
        self._check(Job.RESPONSE, entry)
        return lambda: self._round(Task.Z, self.apply(SUM, self.load([stored])[0]))

    def _round(self, task: Task, polynomial: Polynomial) -> Bytes:
        if task in (Task.LOW, Task.BOUND):
            return self._check(Job[task.name], polynomial)
        if task not in (Task.HIGH, Task.PARITY):
            return self._encode(Job[task.name], polynomial)
        why = {
            Task.HIGH: "w1 comes of A and the mask alone",
            Task.PARITY: "once r0 and z have passed, it follows from z, c and the public key",
        }
        high = self.declassify(self._encode(Job.HIGH, polynomial), why[task])
        self.send(PARITIES, high)
        return high

    def _encode(self, job: Job, polynomial: Polynomial) -> Bytes:
        return self.encode(polynomial, job.bits(self._p), tag=job.tag(self._level))

    def _check(self, job: Job, polynomial: Polynomial) -> Bytes:
        faults = self._encode(job, polynomial)
        self._faults += faults
        return faults

    def _alarm(self, unit: str, reason: str) -> Flag:
        """Whether any coefficient has failed a check since the last alarm, and not which."""
        faults, self._faults = self._faults, NOTHING
        self.send(NONZERO, faults).closes = True
        return self.fails(unit, self.declassify(self.receive(NONZERO, WORD_BYTES), reason))
