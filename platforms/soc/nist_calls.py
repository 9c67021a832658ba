"""NIST's ``crypto_kem_*`` and ``crypto_sign_*`` calls, on top of a driver's own."""

import re
from collections.abc import Iterator, Sequence

from ...hdl import Field, Operation, catalog
from ...hdl.stream.protocol import ATTEMPTS
from .c_names import CSet, plain_operations, size_name
from .templates import fill

__all__: list[str] = []

_SIZES = {
    "public_key": "CRYPTO_PUBLICKEYBYTES",
    "secret_key": "CRYPTO_SECRETKEYBYTES",
    "ciphertext": "CRYPTO_CIPHERTEXTBYTES",
    "shared_secret": "CRYPTO_BYTES",
    "signature": "CRYPTO_BYTES",
}
_OUT, _IN = "unsigned char *", "const unsigned char *"
_KEYS = f"{_OUT}public_key, {_OUT}secret_key"
_LONG = "unsigned long long"
#: For each operation, its functions and their arguments. Any second one is in a template.
_KEM_CALLS = {
    "keygen": {"crypto_kem_keypair": _KEYS},
    "encaps": {"crypto_kem_enc": f"{_OUT}ciphertext, {_OUT}shared_secret, {_IN}public_key"},
    "decaps": {"crypto_kem_dec": f"{_OUT}shared_secret, {_IN}ciphertext, {_IN}secret_key"},
}
_MESSAGE = f"\n    {_IN}message, size_t message_size, {_IN}"
_SIGNATURE_CALLS = {
    "keygen": {"crypto_sign_keypair": _KEYS},
    "sign": {
        "crypto_sign_signature": f"{_OUT}signature, size_t *signature_size,{_MESSAGE}secret_key",
        "crypto_sign": f"{_OUT}sm, {_LONG} *smlen,\n    {_IN}m, {_LONG} mlen, {_IN}secret_key",
    },
    "verify": {
        "crypto_sign_verify": f"{_IN}signature, size_t signature_size,{_MESSAGE}public_key",
        "crypto_sign_open": f"{_OUT}m, {_LONG} *mlen,\n    {_IN}sm, {_LONG} smlen, {_IN}public_key",
    },
}
#: Where a scheme has a context, each call has a twin that takes it just before the key.
_WITH_CONTEXT = "_ctx"


def _has_context(op: Operation) -> bool:
    return any(field.name == "context" for field in op.operands)


def _arguments(one: CSet, op: Operation) -> dict[str, str]:
    """Of each of the operation's functions that take no context."""
    return (_SIGNATURE_CALLS if catalog.find(one.name).signs else _KEM_CALLS).get(op.name, {})


def draws_coins(one: CSet) -> bool:
    called = (op for op in one.operations if _arguments(one, op))
    return not one.entropy_port and any(f.name == "coins" for op in called for f in op.operands)


def _prototypes(one: CSet, op: Operation) -> dict[str, str]:
    calls = dict(_arguments(one, op))
    for name, arguments in _arguments(one, op).items() if _has_context(op) else ():
        start, _, key = arguments.rpartition(", ")
        calls[name + _WITH_CONTEXT] = f"{start},\n    {_IN}context, size_t context_size, {key}"
    return {name: f"int {one.stem}_{name}(\n    {arguments})" for name, arguments in calls.items()}


def nist_prototypes(one: CSet) -> Iterator[str]:
    for op in plain_operations(one.operations):
        yield from (f"{prototype};" for prototype in _prototypes(one, op).values())


def _bare_names(one: CSet) -> Iterator[str]:
    yield f'#define CRYPTO_ALGNAME "{one.name}"'
    operations = plain_operations(one.operations)
    fields = {field.name: op for op in operations for field in op.operands + op.results}
    for field, op in fields.items():
        if field in _SIZES:
            yield f"#define {_SIZES[field]} {size_name(one.stem, op, field)}"
    for op in operations:
        yield from (f"#define {name} {one.stem}_{name}" for name in _prototypes(one, op))


def nist_names(sets: Sequence[CSet]) -> Iterator[str]:
    if sets[0].is_alone:
        yield from _bare_names(sets[0])
        return
    top = sets[0].top.upper()
    yield f"#if !defined({top}_NIST_SET)"
    yield f"/* To give them to a set, define that as one of {top}_SET_*. */"
    for one in sets:
        yield f"#elif {top}_NIST_SET == {one.number_name}"
        yield from _bare_names(one)
    yield from ("#else", f'#error "{top}_NIST_SET must be one of {top}_SET_*"', "#endif")


def _drawing(top: str, coins: Field, call: str) -> Iterator[str]:
    """The lines that fill ``coins`` and make the ``call``, as often as it takes."""
    at, tail = 0, coins.size - coins.redrawn
    if coins.redrawn:
        yield "size_t n, tries;"
    if not coins.draws:
        yield "int status = draw(attached, coins, sizeof coins);"
    for calls, size in coins.draws:
        step = f"status = draw_each(attached, coins + {at}, {calls}, {size});"
        yield f"if (status == 0) {step}" if at else f"int {step}"
        at += calls * size
    yield f"if (status == 0) status = {call};"
    if coins.redrawn:
        ((_, size),) = coins.draws
        yield f"for (tries = 1; status == {top.upper()}_RETRY && tries < {ATTEMPTS}; tries++) {{"
        yield f"    for (n = 0; n < {tail}; n++) coins[n] = coins[n + {coins.redrawn}];"
        yield f"    status = draw_each(attached, coins + {tail}, {coins.redrawn // size}, {size});"
        yield f"    if (status == 0) status = {call};"
        yield "}"


def _body(one: CSet, op: Operation) -> Iterator[str]:
    top, stem = one.top, one.stem
    names = (
        f"{f.name}, {f.name}_size" if f.any_length else f.name for f in op.operands + op.results
    )
    call, signature = (
        f"{stem}_{op.name}(attached, {', '.join(names)})",
        size_name(stem, op, "signature"),
    )
    coins = next((field for field in op.operands if field.name == "coins"), None)
    if op.name == "verify":
        yield f"if (signature_size != {signature}) return {top.upper()}_INVALID;"
    if not coins:
        yield f"return {call};"
        return
    if one.entropy_port:
        yield "const uint8_t *coins = NULL;"
        yield f"int status = {call};"
        if coins.redrawn:
            yield f"int tries = {ATTEMPTS};"
            yield f"while (status == {top.upper()}_RETRY && --tries) status = {call};"
    else:
        yield f"uint8_t coins[{size_name(stem, op, 'coins')}];"
        yield from _drawing(top, coins, call)
        for field in op.results:
            yield f"if (status) erase({field.name}, {size_name(stem, op, field.name)});"
        yield from ("erase(coins, sizeof coins);", "sweep();")
    if op.name == "sign":
        yield f"*signature_size = status ? 0 : {signature};"
    yield "return status;"


def nist_calls(one: CSet, op: Operation) -> str:
    suffix, bodies = _WITH_CONTEXT * _has_context(op), {}
    names = {"TOP": one.top.upper(), "stem": one.stem, "STEM": one.stem.upper(), "ctx": suffix}
    names["context"] = "context, context_size, " * _has_context(op)
    for name, arguments in _arguments(one, op).items():
        if bodies:
            bodies[name + suffix] = fill(__package__ or "", f"{name}.c", **names)
        else:
            bodies[name + suffix] = "".join(f"    {line}\n" for line in _body(one, op))
        if suffix:
            *start, key = re.findall(r"(\w+)(?:,|$)", arguments)
            passed = ", ".join([*start, "NULL", "0", key])
            bodies[name] = f"    return {one.stem}_{name}{suffix}(\n        {passed});\n"
    prototypes = _prototypes(one, op)
    return "".join(f"\n{prototypes[name]}\n{{\n{body}}}\n" for name, body in bodies.items())
