"""Known-answer records of a KEM, as NIST's procedure makes them."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

from ...hdl.design import Entry
from ..models import model
from ..models.drbg import Drbg, record_seed
from .cases import Case

__all__: list[str] = []

#: SHA-256 of each set's first record, as liboqs publishes them in tests/KATs/kem/kats.json.
PUBLISHED_DIGESTS = {
    "frodokem-640-shake": "ceaa59032f4faa06a9d0040802282a391a3e6d91ffb17ce960eab7e988232299",
    "frodokem-640-aes": "8ce8c56597888db8bebc27854a48444c504bdecf80599e11d03372f582adb900",
    "frodokem-976-shake": "4699638b07d1831a4c90719c8c5a2112d48fedc8a997ee2f2b52038fc1dde6f2",
    "frodokem-976-aes": "b0a421f4a94706bb1b124cc7d8acaffe194731f6c3d76a378c078749626fe47d",
    "frodokem-1344-shake": "d0c10bc93644a079e22dfe0d96870f0c009c19ce602def4abc70c9fbc3546820",
    "frodokem-1344-aes": "181fd24bb8f6b0ceb753f377e84ef8c6c376ac195ea0e6de432f20a89048527a",
    "efrodokem-640-shake": "df2b77b8e108c61d16c78a99e79f3351ab15840a690f25c1f87a8e89295e9219",
    "efrodokem-640-aes": "c1f006531583896c47416e10707d1c8e487fe549df304d7a9c43155d5e47b8b6",
    "efrodokem-976-shake": "0d3d3a3ad11b69a93e72f1233b310884e97be8d16c9981bf1eb1321880cd0658",
    "efrodokem-976-aes": "7e415ab659d0d08d8f43135e1e9d75a8b342f52b65e8326ebf8135521b987615",
    "efrodokem-1344-shake": "6e54e319cc590c3f136af81990a04cd0009ef78dec92825d2eb834adfec661dc",
    "efrodokem-1344-aes": "2f4f1c352c1b343cce386c54234ca39fe29b48e45c66300f7311f5d3060d82b3",
    "ml-kem-512": "c70041a761e01cd6426fa60e9fd6a4412c2be817386c8d0f3334898082512782",
    "ml-kem-768": "5352539586b6c3df58be6158a6250aeff402bd73060b0a3de68850ac074c17c3",
    "ml-kem-1024": "f580d851e5fb27e6876e5e203fa18be4cdbfd49e05d48fec3d3992c8f43a13e6",
}
#: The same for the variants that this project defines, from a separate software model.
UNOFFICIAL_DIGESTS = {
    "frodokem-640-trivium": "591b0d2e331f089d89d1a29586f67033ad2af62ebfcf489ff65dae090ffe785d",
    "frodokem-976-trivium": "b38e7d669a5ea4bc27be6f98fcdd31cda8273c6a01756b5ba3557600b128560a",
    "frodokem-1344-trivium": "6740caed8842c6859840444722fad1d04a348fc19f693be15478141ed3b87727",
}

#: A file's name for each operand and result.
FILE_NAMES = {"public_key": "pk", "secret_key": "sk", "ciphertext": "ct", "shared_secret": "ss"}


@dataclass(frozen=True)
class Record:
    count: int
    #: ``seed``, ``pk``, ``sk``, ``ct`` and ``ss``.
    values: dict[str, bytes]

    def text(self) -> str:
        fields = [
            f"{name} = {self.values[name].hex().upper()}\n"
            for name in ("seed", *FILE_NAMES.values())
        ]
        return "".join([f"count = {self.count}\n", *fields])

    def digest(self) -> str:
        return hashlib.sha256(self.text().encode()).hexdigest()

    def cases(self, entry: Entry) -> Iterator[Case]:
        """Each operation on the record's own operands, so that one fault hides no other."""
        coins = draw_coins(entry, self.values["seed"])
        for op in entry.operations:
            operands = tuple(
                coins[op.name] if field.name == "coins" else self.values[FILE_NAMES[field.name]]
                for field in op.operands
            )
            keys = [FILE_NAMES[field.name] for field in op.results]
            yield Case(op.name, operands, {key: self.values[key] for key in keys})


def draw_coins(entry: Entry, seed: bytes) -> dict[str, bytes]:
    """Each operation's coins, drawn from a record's seed in the order of the operations."""
    generator = Drbg(seed)
    return {
        operation.name: generator.random_bytes(field.size)
        for operation in entry.operations
        for field in operation.operands
        if field.name == "coins"
    }


def model_record(entry: Entry, count: int = 0) -> Record:
    """Record ``count``, computed by the software model."""
    kem, seed = model(entry.name), record_seed(count)
    coins = draw_coins(entry, seed)
    pk, sk = kem.keygen(coins["keygen"])
    ct, ss = kem.encaps(pk, coins["encaps"])
    return Record(count, {"seed": seed, "pk": pk, "sk": sk, "ct": ct, "ss": ss})


def record_faults(entry: Entry) -> list[str]:
    """Empty if the model's first record is the known one, so that the model can be trusted."""
    known = (PUBLISHED_DIGESTS | UNOFFICIAL_DIGESTS)[entry.name]
    same = model_record(entry).digest() == known
    return [] if same else ["the model's record does not have the known SHA-256"]
