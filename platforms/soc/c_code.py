"""The C header of any core, and the driver of one on a register bus."""

from collections.abc import Iterator

from ...hdl import Design, Field, Operation, Status
from ...hdl.bus import registers
from ...hdl.stream.protocol import ATTEMPTS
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


def _plain(design: Design) -> list[Operation]:
    """The operations on whole values, whether or not the core takes them so."""
    return [op.plain or op for op in design.operations]


def _size(top: str, operation: Operation, field: str) -> str:
    return f"{top}_{f'{operation.name}_' * (field == 'coins')}{field}_BYTES".upper()


def _constants(design: Design, top: str, has_registers: bool) -> Iterator[tuple[str, str]]:
    name = top.upper()
    for op in design.operations:
        yield f"{name}_OP_{op.name.upper()}", str(op.code)
    for op in (*_plain(design), *design.operations):
        for field in op.operands + op.results:
            yield _size(top, op, field.name), str(field.size)
    for status in Status:
        yield f"{name}_{status.name}", str(status.value)
    if not has_registers:
        return
    yield f"{name}_ID", f"0x{registers.IDENTITY:08X}u"
    yield f"{name}_VERSION", f"{registers.MAP_VERSION}u"
    yield f"{name}_CORE", f"0x{registers.core_id(design.label):08X}u"
    yield f"{name}_OPERATIONS", f"0x{registers.operation_mask(design.operations):X}u"
    for register in registers.REGISTERS:
        yield f"{name}_REG_{register.name}", f"0x{register.offset:03X}u"
        for bits in register.fields:
            mask = (1 << bits.width) - 1 << bits.first
            yield f"{name}_{register.name}_{bits.name}", f"0x{mask:X}u"
            if bits.width > 1:
                yield f"{name}_{register.name}_{bits.name}_SHIFT", str(bits.first)


def _function(top: str, op: Operation) -> str:
    return f"{top}_{op.name}" + "_shares" * bool(op.plain)


def _prototype(top: str, op: Operation) -> str:
    arguments = [f"const {top}_device *device"]
    arguments += [f"const uint8_t *{field.name}" for field in op.operands]
    arguments += [f"uint8_t *{field.name}" for field in op.results]
    lines = [", ".join(arguments[n : n + 3]) for n in range(0, len(arguments), 3)]
    return f"int {_function(top, op)}(\n    " + ",\n    ".join(lines) + ")"


def _nist_prototype(top: str, op: Operation) -> str:
    function, order = _NIST_CALLS[op.name]
    results = {field.name for field in op.results}
    arguments = [f"{'const ' * (name not in results)}unsigned char *{name}" for name in order]
    return f"int {top}_{function}(\n    {', '.join(arguments)})"


def _nist_names(design: Design, top: str) -> Iterator[str]:
    yield f'#define CRYPTO_ALGNAME "{design.name}"'
    fields = {field.name: op for op in _plain(design) for field in op.operands + op.results}
    for field, op in fields.items():
        if field in _NIST_SIZES:
            yield f"#define {_NIST_SIZES[field]} {_size(top, op, field)}"
    for op in design.operations:
        yield f"#define {_NIST_CALLS[op.name][0]} {top}_{_NIST_CALLS[op.name][0]}"


def _direct_call(top: str, op: Operation) -> str:
    def table(kind: str, fields: tuple[Field, ...]) -> str:
        rows = "".join(f"        {{{f.name}, {_size(top, op, f.name)}}},\n" for f in fields)
        return f"    const {kind} {kind}s[] = {{\n{rows}    }};"

    counts = f"operands, {len(op.operands)}, results, {len(op.results)}"
    return f"""
{_prototype(top, op)}
{{
{table("operand", op.operands)}
{table("result", op.results)}
    return run(device, {top.upper()}_OP_{op.name.upper()}, {counts});
}}
"""


def _splitting_call(top: str, op: Operation, plain: Operation) -> str:
    """``plain`` on a masked core. The seed and the shares are on the stack, in one struct."""
    fields = op.operands + op.results
    held = [field.name for field in fields if field.secret]
    steps, arguments = [], []
    for field in fields:
        place, size = f"held.{field.name}", _size(top, op, field.name)
        whole = field.part and f"{field.part.of} + {field.part.offset}"
        arguments.append(place if field.secret else whole)
        if not field.part:
            steps.append(f"draw(device, {place}, {size})")
        elif field.part.share == 0 and field in op.operands:
            sharing = f"{size}, {field.part.modulus or 0}, {field.part.bits}"
            steps.append(f"split(device, {whole}, {place}, {place[:-1]}1,\n        {sharing})")
    steps.append(",\n        ".join([f"{_function(top, op)}(device", *arguments]) + ")")
    (result,), shares = plain.results, arguments[-len(op.results) :]
    members = "".join(f"        uint8_t {name}[{_size(top, op, name)}];\n" for name in held)
    body = "".join(f"    if (status == 0) status = {step};\n" for step in steps)
    return f"""
{_prototype(top, plain)}
{{
    struct {{
{members}    }} held;
    size_t n;
    int status = 0;
{body}    for (n = 0; n < {_size(top, op, result.name)}; n++)
        {result.name}[n] = status ? 0 : {" ^ ".join(f"{share}[n]" for share in shares)};
    erase((uint8_t *)&held, sizeof held);
    return status;
}}
"""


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


def _nist_call(top: str, op: Operation) -> str:
    arguments = ", ".join(field.name for field in op.operands + op.results)
    call = f"{top}_{op.name}(attached, {arguments})"
    if coins := next((field for field in op.operands if field.name == "coins"), None):
        drawing = "\n    ".join(_drawing(top, coins, call))
        erasures = "".join(
            f"\n    if (status) erase({f.name}, {_size(top, op, f.name)});" for f in op.results
        )
        nist_body = f"""\
    uint8_t coins[{_size(top, op, "coins")}];
    {drawing}{erasures}
    erase(coins, sizeof coins);
    return status;"""
    else:
        nist_body = f"    return {call};"
    return f"""
{_nist_prototype(top, op)}
{{
{nist_body}
}}
"""


def c_header(design: Design, top: str, *, has_registers: bool) -> str:
    constants = dict(_constants(design, top, has_registers))
    operations = dict.fromkeys((*_plain(design), *design.operations))
    driver = fill(
        __package__ or "",
        "driver.h",
        top=top,
        TOP=top.upper(),
        prototypes="\n".join(f"{_prototype(top, op)};" for op in operations),
        nist_prototypes="\n".join(f"{_nist_prototype(top, op)};" for op in _plain(design)),
        nist_names="\n".join(_nist_names(design, top)),
    )
    lines = [f"#ifndef {top.upper()}_H", f"#define {top.upper()}_H", ""]
    lines += [f"#define {name} {value}" for name, value in constants.items()]
    return "\n".join([*lines, "", driver * has_registers + "#endif", ""])


def c_driver(design: Design, top: str) -> str:
    coins = any(field.name == "coins" for op in design.operations for field in op.operands)
    draws = int(coins or design.masked)
    parts = [fill(__package__ or "", "driver.c", top=top, TOP=top.upper(), draws=draws)]
    if any(field.draws for op in design.operations for field in op.operands):
        parts.append(fill(__package__ or "", "draws.c"))
    if design.masked:
        parts.append(fill(__package__ or "", "shares.c"))
    for op in design.operations:
        parts.append(_direct_call(top, op))
        if op.plain:
            parts.append(_splitting_call(top, op, op.plain))
        parts.append(_nist_call(top, op.plain or op))
    return "".join(parts)
