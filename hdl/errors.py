"""The error that bad input raises, in every part of pqhdl."""

from collections.abc import Collection

__all__ = ["InputError"]


class InputError(ValueError):
    """A name, option or file that pqhdl cannot use. The message is one line and says why."""


def require_choice(what: str, value: object, choices: Collection[object]) -> None:
    # Types count too, or True and 8.0 would pass for 1 and 8.
    if isinstance(choices, range):
        allowed = type(value) is int and value in choices
    else:
        allowed = any(type(value) is type(choice) and value == choice for choice in choices)
    if not allowed:
        raise InputError(f"{what} cannot be {value!r}; choose from {describe_choices(choices)}")


def describe_choices(choices: Collection[object]) -> str:
    if isinstance(choices, range):
        return f"{choices.start} to {choices[-1]}"
    return ", ".join(map(str, choices))
