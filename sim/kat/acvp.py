"""ACVP's tests of ML-KEM: an internalProjection, or a prompt with its expectedResults."""

from collections.abc import Iterator, Sequence

from ...hdl import Operation, Status, catalog
from ...hdl.design import Entry
from .cases import Answers, Case, FileCase
from .text import error_at, parse_hex, read_lines
from .vector_sets import Test, VectorSet, parse_vector_set

__all__: list[str] = []

_ALGORITHM = "ML-KEM"
#: For each function: its operation, the fields that are joined to make each operand, and the
#: results. An operand with no fields plays no part in the test.
_FUNCTIONS = {
    "keyGen": ("keygen", (("d", "z"),), ("ek", "dk")),
    "encapsulation": ("encaps", (("ek",), ("m",)), ("c", "k")),
    "decapsulation": ("decaps", (("dk",), ("c",)), ("k",)),
    "encapsulationKeyCheck": ("encaps", (("ek",), ()), ()),
    "decapsulationKeyCheck": ("decaps", (("dk",), ()), ()),
}
_RESULTS_FILE = "expectedResults.json"


def read_acvp(files: Sequence[VectorSet], entry: Entry) -> Answers:
    for file in files:
        if not entry.name.startswith(_ALGORITHM.lower()):
            raise error_at(file.path, 1, f"this is JSON, but {entry.name} needs a .rsp file")
        if (algorithm := file.header.get("algorithm", _ALGORITHM)) != _ALGORITHM:
            raise error_at(file.path, 1, f"this is for {str(algorithm)[:24]!a}, not {_ALGORITHM}")

    answers = Answers()
    for prompt, results in _pair(files):
        own = {key: test for key, test in prompt.tests.items() if _core(test) is entry}
        if prompt.tests and not own:
            others = dict.fromkeys(_core(test).name for test in prompt.tests.values())
            line = next(iter(prompt.tests.values())).line
            raise error_at(prompt.path, line, f"this is for {', '.join(others)}, not {entry.name}")
        answers.records += len(prompt.tests)
        answers.foreign += len(prompt.tests) - len(own)
        for key, test in own.items():
            if (answer := results.tests.get(key)) is None:
                raise test.error(f"{results.path} has no answer to it")
            case = _case(entry, test, answer)
            answers.cases.append(FileCase(case, answer.path, "tcId", key[1], answer.line))
    return answers


def _pair(files: Sequence[VectorSet]) -> Iterator[tuple[VectorSet, VectorSet]]:
    """Each file that has questions, with the file that has their answers."""
    asks = [any("parameterSet" in test.fields for test in f.tests.values()) for f in files]
    results = [file for file, asking in zip(files, asks, strict=True) if file.tests and not asking]
    unused = results.copy()
    for prompt in (file for file, asking in zip(files, asks, strict=True) if asking):
        matches = [other for other in results if _belong_together(prompt, other)]
        if matches:
            match = max(matches, key=lambda m: (m.path.parent == prompt.path.parent, m in unused))
            unused = [other for other in unused if other is not match]
            yield prompt, match
        elif any(_has_answer(test) for test in prompt.tests.values()):
            yield prompt, prompt
        elif (beside := prompt.path.with_name(_RESULTS_FILE)).is_file():
            match = parse_vector_set(beside, list(read_lines(beside)))
            if not _belong_together(prompt, match):
                raise error_at(beside, 1, f"these are not the answers to {prompt.path}")
            yield prompt, match
        else:
            raise error_at(
                prompt.path, 1, f"a prompt has no answers; also give its {_RESULTS_FILE}"
            )
    for file in unused:
        raise error_at(file.path, 1, "no test has a parameterSet; also give these results' prompt")


def _belong_together(prompt: VectorSet, results: VectorSet) -> bool:
    shared = {"vsId", "mode"} & prompt.header.keys() & results.header.keys()
    same = all(prompt.header[name] == results.header[name] for name in shared)
    return same and not prompt.tests.keys().isdisjoint(results.tests)


def _function(test: Test) -> str:
    function = test.fields.get("function", "keyGen")
    if not isinstance(function, str) or function not in _FUNCTIONS:
        known = ", ".join(_FUNCTIONS)
        raise test.error(f"function cannot be {str(function)[:24]!a}; choose from {known}")
    return function


def _has_answer(test: Test) -> bool:
    return any(name in test.fields for name in _FUNCTIONS[_function(test)][2] or ["testPassed"])


def _core(test: Test) -> Entry:
    name = str(test.fields.get("parameterSet"))
    if not (entry := catalog.lookup(name)) or not entry.operations:
        raise test.error(f"there is no parameterSet {name[:24]!a}")
    return entry


def _bytes(test: Test, name: str, size: int | None) -> bytes:
    if not isinstance(digits := test.fields.get(name), str):
        raise test.error(f"{name} is missing, or is not a string of hex digits")
    try:
        value = parse_hex(name, digits)
    except ValueError as error:
        raise test.error(str(error)) from None
    if size is not None and len(value) != size:
        raise test.error(f"{name} has {len(value)} bytes, but this parameter set's has {size}")
    return value


def _case(entry: Entry, test: Test, answer: Test) -> Case:
    name, inputs, outputs = _FUNCTIONS[_function(test)]
    operation = next(op for op in entry.operations if op.name == name)
    if not outputs:
        return _key_check(operation, _bytes(test, inputs[0][0], None), answer)
    operands = tuple(
        b"".join(_bytes(test, part, field.size // len(parts)) for part in parts)
        for field, parts in zip(operation.operands, inputs, strict=True)
    )
    pairs = zip(outputs, operation.results, strict=True)
    return Case(name, operands, {key: _bytes(answer, key, field.size) for key, field in pairs})


def _key_check(operation: Operation, key: bytes, answer: Test) -> Case:
    if not isinstance(passes := answer.fields.get("testPassed"), bool):
        raise answer.error("testPassed must be true or false")
    key_field, other = operation.operands
    refusal = Status.BAD_KEY if len(key) == key_field.size else Status.BAD_LENGTH
    return Case(operation.name, (key, bytes(other.size)), {}, Status.DONE if passes else refusal)
