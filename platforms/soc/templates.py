"""Text files with ``@NAME@`` for what varies, since C and Verilog have other uses for $ and {}."""

import re
from importlib import resources

__all__: list[str] = []


def fill(package: str, name: str, **values: object) -> str:
    text = resources.files(package).joinpath(f"{name}.in").read_text(encoding="utf-8")
    return re.sub(r"@(\w+)@", lambda field: str(values[field[1]]), text)
