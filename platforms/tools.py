"""Running Yosys, nextpnr and compilers."""

import logging
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from .files import cache_root, cached

__all__: list[str] = []

#: Says what long work is going on. The command line shows it on standard error.
progress = logging.getLogger("pqhdl")

SECONDS_BETWEEN_REPORTS = 30

#: Says where a YoWASP tool keeps its machine code.
_CODE = "YOWASP_CACHE_DIR"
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


def run(
    task: str,
    command: Sequence[str],
    folder: Path,
    defaults: Mapping[str, str] | None = None,
    watch: Callable[[], None] = lambda: None,
) -> str:
    """Run ``command`` in ``folder``, with no shell, and return what it printed.

    ``defaults`` are for environment variables that the user has not set. ``watch`` is called now
    and then, and at the end. If it raises, the command is stopped.
    """
    environment = {"ZIG_GLOBAL_CACHE_DIR": str(cache_root() / "zig"), **(defaults or {})}
    progress.info("%s", task)
    began, others = time.monotonic(), set(psutil.Process().children())
    with ExitStack() as reaping:
        try:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env=environment | dict(os.environ),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
            )
            reaping.enter_context(process)
            while True:
                try:
                    log, _ = process.communicate(timeout=SECONDS_BETWEEN_REPORTS)
                    break
                except subprocess.TimeoutExpired:
                    progress.info("%s: %d s so far", task, time.monotonic() - began)
                    watch()
        except BaseException:
            # An interrupt may come once the tool runs, but before Popen has told us which it is.
            for child in set(psutil.Process().children()) - others:
                _kill_tree(child.pid)
            raise
    if process.returncode:
        raise ToolError(task, log)
    watch()
    return log


def _kill_tree(pid: int) -> None:
    """A compiler's driver leaves the work to its children, which would outlive it."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        process.suspend()  # so that it starts no more
        for child in process.children():
            _kill_tree(child.pid)
        process.kill()


def yowasp(
    tool: str,
    task: str,
    arguments: Sequence[str],
    folder: Path,
    *,
    program: str | None = None,
    watch: Callable[[], None] = lambda: None,
) -> str:
    """Run a YoWASP tool, or another ``program`` of its package. It sees only relative paths."""
    if program:  # these are small enough to compile each time, and have no --version
        with TemporaryDirectory() as scratch:
            return run(task, [*_launch(tool, program), *arguments], folder, {_CODE: scratch}, watch)
    code = machine_code(tool, cache_root(), os.environ.get(_CODE))
    return run(task, [*_launch(tool, tool), *arguments], folder, {_CODE: str(code)}, watch)


def _launch(tool: str, program: str) -> list[str]:
    package, function = (name.replace("-", "_") for name in (tool, program))
    launch = f"import sys, yowasp_{package} as tool; sys.exit(tool.run_{function}(sys.argv[1:]))"
    return [sys.executable, "-c", launch]


@cache  # checked once for each place, as it runs to hundreds of megabytes
def machine_code(tool: str, _root: Path, elsewhere: str | None) -> Path:
    """A tool compiles itself on first use, and two doing so at once overwrite each other's work."""

    def prepare(folder: Path) -> None:
        task = f"Preparing {tool}, which the first time takes a minute"
        run(task, [*_launch(tool, tool), "--version"], folder, {_CODE: str(folder)})

    inputs = [tool, version(tool), metadata.version("wasmtime"), *filter(None, [elsewhere])]
    return cached("prepared", inputs, prepare)


def yosys(task: str, script: str, folder: Path) -> str:
    (folder / "script.ys").write_text(script, encoding="utf-8")
    return yowasp("yosys", task, ["-q", "script.ys"], folder)


def version(tool: str) -> str:
    return metadata.version(f"yowasp-{tool}")
