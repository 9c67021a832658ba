"""SHA-3 and SHAKE, from Python's own library."""

import hashlib


class Sha3:
    def __init__(self, name: str) -> None:
        self._name = name.replace("-", "_").replace("shake", "shake_")
        #: 0 for SHAKE, whose digest has any size.
        self.size = hashlib.new(self._name).digest_size

    def hash(self, message: bytes, size: int) -> bytes:
        state = hashlib.new(self._name, message)
        return state.digest() if self.size else state.digest(size)  # pyright: ignore[reportCallIssue]
