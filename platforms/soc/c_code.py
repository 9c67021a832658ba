"""The C header of any core, and the driver of one on a register bus."""

from collections.abc import Iterator

from ...hdl import Design, Field, Operation, Status
from ...hdl.bus import registers
from .templates import fill

__all__: list[str] = []

#: NIST's name for each size, and for each operation its function and the order of its arguments.
_NIST_SIZES = {
    "public_key": "CRYPTO_PUBLICKEYBYTES",
    "secret_key": "CRYPTO_SECRETKEYBYTES",
    "ciphertext": "CRYPTO_CIPHERTEXTBYTES",
    "shared_secret": "CRYPTO_BYTES",
}
_NIST_CALLS = {
    "keygen": ("crypto_kem_keypair", ("public_key", "secret_key")),
    "encaps": ("crypto_kem_enc", ("ciphertext", "shared_secret", "public_key")),
    "decaps": ("crypto_kem_dec", ("shared_secret", "ciphertext", "secret_key")),
}


def _size(top: str, operation: Operation, field: str) -> str:
    return f"{top}_{f'{operation.name}_' * (field == 'coins')}{field}_BYTES".upper()


def _constants(design: Design, top: str, has_registers: bool) -> Iterator[tuple[str, str]]:
    name = top.upper()
    for op in design.operations:
        yield f"{name}_OP_{op.name.upper()}", str(op.code)
    for op in design.operations:
        for field in op.operands + op.results:
            yield _size(top, op, field.name), str(field.size)
    for status in Status:
        yield f"{name}_{status.name}", str(status.value)
    if not has_registers:
        return
    yield f"{name}_ID", f"0x{registers.IDENTITY:08X}u"
    yield f"{name}_VERSION", f"{registers.MAP_VERSION}u"
    yield f"{name}_CORE", f"0x{registers.core_id(design.name):08X}u"
    yield f"{name}_OPERATIONS", f"0x{registers.operation_mask(design.operations):X}u"
    for register in registers.REGISTERS:
        yield f"{name}_REG_{register.name}", f"0x{register.offset:03X}u"
        for bits in register.fields:
            mask = (1 << bits.width) - 1 << bits.first
            yield f"{name}_{register.name}_{bits.name}", f"0x{mask:X}u"
            if bits.width > 1:
                yield f"{name}_{register.name}_{bits.name}_SHIFT", str(bits.first)


def _prototype(top: str, op: Operation) -> str:
    arguments = [f"const {top}_device *device"]
    arguments += [f"const uint8_t *{field.name}" for field in op.operands]
    arguments += [f"uint8_t *{field.name}" for field in op.results]
    return f"int {top}_{op.name}(\n    {', '.join(arguments)})"


def _nist_prototype(top: str, op: Operation) -> str:
    function, order = _NIST_CALLS[op.name]
    results = {field.name for field in op.results}
    arguments = [f"{'const ' * (name not in results)}unsigned char *{name}" for name in order]
    return f"int {top}_{function}(\n    {', '.join(arguments)})"


def _nist_names(design: Design, top: str) -> Iterator[str]:
    yield f'#define CRYPTO_ALGNAME "{design.name}"'
    fields = {field.name: op for op in design.operations for field in op.operands + op.results}
    for field, op in fields.items():
        if field in _NIST_SIZES:
            yield f"#define {_NIST_SIZES[field]} {_size(top, op, field)}"
    for op in design.operations:
        yield f"#define {_NIST_CALLS[op.name][0]} {top}_{_NIST_CALLS[op.name][0]}"


def _functions(top: str, op: Operation) -> str:
    def table(kind: str, fields: tuple[Field, ...]) -> str:
        rows = ", ".join(f"{{{f.name}, {_size(top, op, f.name)}}}" for f in fields)
        return f"    const {kind} {kind}s[] = {{{rows}}};"

    counts = f"operands, {len(op.operands)}, results, {len(op.results)}"
    arguments = ", ".join(field.name for field in op.operands + op.results)
    call = f"{top}_{op.name}(attached, {arguments})"
    if any(field.name == "coins" for field in op.operands):
        erasures = "".join(
            f"\n    if (status) erase({f.name}, {_size(top, op, f.name)});" for f in op.results
        )
        nist_body = f"""\
    uint8_t coins[{_size(top, op, "coins")}];
    int status = draw(coins, sizeof coins);
    if (status == 0) status = {call};{erasures}
    erase(coins, sizeof coins);
    return status;"""
    else:
        nist_body = f"    return {call};"
    return f"""
{_prototype(top, op)}
{{
{table("operand", op.operands)}
{table("result", op.results)}
    return run(device, {top.upper()}_OP_{op.name.upper()}, {counts});
}}

{_nist_prototype(top, op)}
{{
{nist_body}
}}
"""


def c_header(design: Design, top: str, *, has_registers: bool) -> str:
    constants = dict(_constants(design, top, has_registers))
    driver = fill(
        __package__ or "",
        "driver.h",
        top=top,
        TOP=top.upper(),
        prototypes="\n".join(f"{_prototype(top, op)};" for op in design.operations),
        nist_prototypes="\n".join(f"{_nist_prototype(top, op)};" for op in design.operations),
        nist_names="\n".join(_nist_names(design, top)),
    )
    lines = [f"#ifndef {top.upper()}_H", f"#define {top.upper()}_H", ""]
    lines += [f"#define {name} {value}" for name, value in constants.items()]
    return "\n".join([*lines, "", driver * has_registers + "#endif", ""])


def c_driver(design: Design, top: str) -> str:
    draws = any(field.name == "coins" for op in design.operations for field in op.operands)
    text = fill(__package__ or "", "driver.c", top=top, TOP=top.upper(), draws=int(draws))
    return text + "".join(_functions(top, op) for op in design.operations)
