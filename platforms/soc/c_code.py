"""The C header of any core, and the driver of one on a register bus."""

from collections.abc import Iterable, Iterator

from ...hdl import Design, Field, Operation, Status
from ...hdl.bus import registers
from ...hdl.stream.slots import LOAD_KEY
from .c_names import CSet, c_sets, plain_operations, size_name
from .nist_calls import draws_coins, nist_calls, nist_names, nist_prototypes
from .templates import fill

__all__: list[str] = []

#: The operand that a call works out from the size of its result.
_LENGTH = "length"


def _every_form(one: CSet) -> list[Operation]:
    """On whole values, and also on shares in a masked core, or on slots in one that has them."""
    return list(
        dict.fromkeys((*plain_operations(one.operations), *one.operations, *one.slot_operations))
    )


def _constants(design: Design, top: str, has_registers: bool) -> Iterator[tuple[str, str]]:
    name = top.upper()
    for op in design.commands:
        yield f"{name}_OP_{op.name.upper()}", str(op.code)
    if design.slots:
        yield f"{name}_SLOTS", str(design.slots)
    for one in c_sets(design, top):
        yield one.number_name, str(one.operations[0].set_number)
        for op in _every_form(one):
            for field in op.operands + op.results:
                if not field.any_length:
                    yield size_name(one.stem, op, field.name), str(field.size)
                elif field.longest is not None:
                    yield f"{one.stem}_{field.name}_MAX_BYTES".upper(), str(field.longest)
    for status in Status:
        yield f"{name}_{status.name}", str(status.value)
    if not has_registers:
        return
    yield f"{name}_ID", f"0x{registers.IDENTITY:08X}u"
    yield f"{name}_VERSION", f"{registers.MAP_VERSION}u"
    yield f"{name}_CORE", f"0x{registers.core_id(design.label):08X}u"
    yield f"{name}_OPERATIONS", f"0x{registers.operation_mask(design.commands):X}u"
    for register in registers.REGISTERS:
        yield f"{name}_REG_{register.name}", f"0x{register.offset:03X}u"
        for bits in register.fields:
            mask = (1 << bits.width) - 1 << bits.first
            yield f"{name}_{register.name}_{bits.name}", f"0x{mask:X}u"
            if bits.width > 1:
                yield f"{name}_{register.name}_{bits.name}_SHIFT", str(bits.first)


def _takes_message(*operations: Operation) -> bool:
    return any(field.name == "message" for op in operations for field in op.operands)


def _ways(op: Operation) -> tuple[bool, ...]:
    """For each of its calls, whether the message comes in pieces."""
    return (False, True) if _takes_message(op) else (False,)


def _function(one: CSet, op: Operation) -> str:
    is_twin = bool(op.slot) and op.name != LOAD_KEY
    return f"{one.stem}_{op.name}" + "_shares" * bool(op.plain) + "_slot" * is_twin


def _sender(one: CSet, op: Operation) -> str:
    """The private function that sends a masked operation's shares as they are."""
    return f"send_{_function(one, op)}"


def _prototype(one: CSet, op: Operation, in_pieces: bool = False, name: str = "") -> str:
    arguments = [f"const {one.top}_device *device", *["unsigned slot"] * bool(op.slot)]
    for field in (field for field in op.operands if field.name != _LENGTH):
        if in_pieces and field.name == "message":
            arguments.append(f"const {one.top}_pieces *message")
        else:
            arguments.append(f"const uint8_t *{field.name}")
            arguments += [f"size_t {field.name}_size"] * field.any_length
    for field in op.results:
        arguments += [f"uint8_t *{field.name}", *[f"size_t {field.name}_size"] * field.any_length]
    lines = [", ".join(arguments[n : n + 3]) for n in range(0, len(arguments), 3)]
    name = name or _function(one, op) + "_pieces" * in_pieces
    return f"int {name}(\n    " + ",\n    ".join(lines) + ")"


def _direct_call(one: CSet, op: Operation, in_pieces: bool, has_pieces: bool) -> str:
    """``has_pieces`` is whether this driver's operands have a member for them."""

    def size(field: Field) -> str:
        return f"{field.name}_size" if field.any_length else size_name(one.stem, op, field.name)

    def place(field: Field) -> str:
        if field.random and one.entropy_port:
            return f"{field.name}, {field.name} ? (size_t){size(field)} : 0"
        return f"{field.name}, {size(field)}"

    def operand(field: Field) -> str:
        if in_pieces and field.name == "message":
            return "NULL, 0, message ? message : &no_pieces"
        return place(field) + ", NULL" * has_pieces

    def table(kind: str, rows: Iterable[str]) -> str:
        body = "".join(f"        {{{row}}},\n" for row in rows)
        return body and f"    const {kind} {kind}s[] = {{\n{body}    }};\n"

    results = f"results, {len(op.results)}" if op.results else "NULL, 0"
    counts = f"operands, {len(op.operands)}, {results}"
    tables = table("operand", map(operand, op.operands)) + table("result", map(place, op.results))
    command = f"{one.top}_OP_{op.name}, ".upper() + ("0" if one.is_alone else one.number_name)
    command += " | IN_SLOT(slot)" * bool(op.slot)
    if op.operands[0].name == _LENGTH:
        asked = size(op.results[0])
        tables = f"    uint8_t {_LENGTH}[4];\n{tables}    store({_LENGTH}, 4, (uint32_t){asked});\n"
    head = _prototype(one, op, in_pieces)
    if op.plain:
        head = "static " + _prototype(one, op, name=_sender(one, op))
    return f"""
{head}
{{
{tables}    return run(device, {command}, {counts});
}}
"""


def _masking_call(one: CSet, op: Operation, form: Operation) -> str:
    """``form`` is a masked ``op``, or its plain one. Either sends new shares, from the stack."""
    stem, is_plain = one.stem, form != op
    held, steps, arguments = [], [], []
    for field in op.operands + op.results:
        name, part, size = field.name, field.part, size_name(stem, op, field.name)
        given = f"{part.of} + {part.offset}" if is_plain and part else name
        if part and part.share is not None and field in op.operands:
            held.append(name)
            kind = f"_modulo_{part.modulus}" if part.modulus else ""
            if part.share == 0:
                places = f"held.{name}, held.{name[:-1]}1"
                steps.append(f"status = split{kind}(device, {given}, {places},\n        {size})")
            elif not is_plain:
                steps.append(f"add{kind}(held.{name}, {name}, {size})")
        elif is_plain and field.random and one.entropy_port:
            given = "NULL"
        elif is_plain and field.secret:
            held.append(name)
            steps += [f"status = draw(device, held.{name}, {size})"] * field.random
        arguments.append(f"held.{name}" if name in held else given)
    steps.append(",\n        ".join([f"status = {_sender(one, op)}(device", *arguments]) + ")")
    size = size_name(stem, op, form.results[0].name)
    ending = "".join(f"    if (status) erase({field.name}, {size});\n" for field in form.results)
    if is_plain:
        shares = ", ".join(arguments[-len(op.results) :])
        ending += f"    else join({form.results[0].name}, {shares}, {size});\n"
    members = "".join(f"        uint8_t {name}[{size_name(stem, op, name)}];\n" for name in held)
    body = "".join(f"    if (status == 0) {step};\n" for step in steps)
    return f"""
{_prototype(one, form)}
{{
    struct {{
        uint32_t alignment;
{members}    }} held;
    int status = 0;
{body}{ending}    erase((uint8_t *)&held, sizeof held);
    sweep();
    return status;
}}
"""


def c_header(design: Design, top: str, *, has_registers: bool) -> str:
    constants = dict(_constants(design, top, has_registers))
    sets = c_sets(design, top)
    calls = ((one, op, way) for one in sets for op in _every_form(one) for way in _ways(op))
    pieces = fill(__package__ or "", "pieces.h", top=top, TOP=top.upper())
    driver = fill(
        __package__ or "",
        "driver.h",
        top=top,
        TOP=top.upper(),
        pieces=pieces * _takes_message(*design.operations),
        slots=fill(__package__ or "", "slots.h", top=top, TOP=top.upper()) * bool(design.slots),
        entropy=fill(__package__ or "", "entropy.h") * design.has_entropy_port,
        recovery="abort" if design.slots else "zeroize",
        prototypes="\n".join(f"{_prototype(*call)};" for call in calls),
        nist_prototypes="\n".join(line for one in sets for line in nist_prototypes(one)),
        nist_names="\n".join(nist_names(sets)),
    )
    lines = [f"#ifndef {top.upper()}_H", f"#define {top.upper()}_H", ""]
    lines += [f"#define {name} {value}" for name, value in constants.items()]
    return "\n".join([*lines, "", driver * has_registers + "#endif", ""])


def c_driver(design: Design, top: str) -> str:
    draws = int(design.masked or any(draws_coins(one) for one in c_sets(design, top)))
    following = hex(registers.operation_mask([op for op in design.operations if op.follows]))
    values = {"top": top, "TOP": top.upper(), "draws": draws, "following": following}
    values |= {"recovery": "ABORT" if design.slots else "ZEROIZE"}
    has_pieces = _takes_message(*design.operations)
    parts = [fill(__package__ or "", "driver.c", **values, pieces=int(has_pieces))]
    if design.slots:
        owner = next(one for one in c_sets(design, top) if one.slot_operations)
        any_set = "0" if owner.is_alone else owner.number_name
        parts.append(fill(__package__ or "", "slots.c", **values, any_set=any_set))
    if design.masked:
        parts.append(fill(__package__ or "", "join.c"))
    if draws and any(field.draws for op in design.operations for field in op.operands):
        parts.append(fill(__package__ or "", "draws.c"))
    shared = (f.part for op in design.operations for f in op.operands if f.secret and f.part)
    for modulus, bits in dict.fromkeys((p.modulus, p.modulus and p.bits) for p in shared):
        name = "shares_modulo.c" if modulus else "shares.c"
        parts.append(fill(__package__ or "", name, modulus=modulus, bits=bits))
    for one in c_sets(design, top):
        for op in one.operations:
            parts += (_direct_call(one, op, way, has_pieces) for way in _ways(op))
            if op.plain:
                parts += (_masking_call(one, op, form) for form in (op, op.plain))
            parts.append(nist_calls(one, op.plain or op))
        for op in one.slot_operations:
            parts += (_direct_call(one, op, way, has_pieces) for way in _ways(op))
    return "".join(parts)
