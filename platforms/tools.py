"""Running Yosys, nextpnr and compilers."""

import logging
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from .files import cached

__all__: list[str] = []

#: Says what long work is going on. The command line shows it on standard error.
progress = logging.getLogger("pqhdl")

SECONDS_BETWEEN_REPORTS = 30

_TRACEBACK = re.compile(r"^Traceback \(most recent call last\):\n(?: .*\n)*", re.MULTILINE)


class ToolError(RuntimeError):
    """An outside tool failed. ``log`` is all that it printed."""

    def __init__(self, task: str, log: str) -> None:
        # A traceback quotes source, which can say "error" before the reason does.
        lines = [line.strip() for line in _TRACEBACK.sub("", log).splitlines() if line.strip()]
        errors = [line for line in lines if "error" in line.lower()]
        super().__init__(f"{task} failed: {(errors or lines[-1:] or ['no output'])[0]}")
        self.task, self.log = task, log

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return type(self), (self.task, self.log)


def run(task: str, command: Sequence[str], folder: Path) -> str:
    """Run ``command`` in ``folder``, with no shell, and return what it printed."""
    progress.info("%s", task)
    began = time.monotonic()
    with subprocess.Popen(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    ) as process:
        try:
            while True:
                try:
                    log, _ = process.communicate(timeout=SECONDS_BETWEEN_REPORTS)
                    break
                except subprocess.TimeoutExpired:
                    progress.info("%s: %d s so far", task, time.monotonic() - began)
        except BaseException:
            process.kill()
            raise
    if process.returncode:
        raise ToolError(task, log)
    return log


def yowasp(
    tool: str, task: str, arguments: Sequence[str], folder: Path, *, program: str | None = None
) -> str:
    """Run a YoWASP tool, or another ``program`` of its package. It sees only relative paths."""
    package, function = (name.replace("-", "_") for name in (tool, program or tool))
    launch = f"import sys, yowasp_{package} as tool; sys.exit(tool.run_{function}(sys.argv[1:]))"
    command = [sys.executable, "-c", launch]
    if program:  # these are small, and have no --version
        return run(task, [*command, *arguments], folder)

    def prepare(scratch: Path) -> None:
        run(
            f"Preparing {tool}, which the first time takes a minute",
            [*command, "--version"],
            scratch,
        )

    # A tool compiles itself on first use, and two doing so at once overwrite each other's work.
    cached("prepared", [tool, version(tool), metadata.version("wasmtime")], prepare)
    return run(task, [*command, *arguments], folder)


def yosys(task: str, script: str, folder: Path) -> str:
    (folder / "script.ys").write_text(script, encoding="utf-8")
    return yowasp("yosys", task, ["-q", "script.ys"], folder)


def version(tool: str) -> str:
    return metadata.version(f"yowasp-{tool}")
