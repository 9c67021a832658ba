"""Which pqhdl this is, and which tools it has."""

import hashlib
import json
import subprocess
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from . import tools

__all__: list[str] = []

_ROOT = Path(__file__).parents[1]
_PACKAGES = ("hdl", "platforms", "sim")
_SOURCES = (".py", ".c", ".cc", ".h", ".in", ".ld")


def tool_versions() -> dict[str, str]:
    return {
        **{name: metadata.version(name) for name in ("pqhdl", "amaranth")},
        **{name: tools.version(name) for name in ("yosys", "nextpnr-ecp5", "nextpnr-ice40")},
    }


@cache
def fingerprint() -> str:
    """A digest of the source and the tools: two installations with the same one measure alike."""
    digest = hashlib.sha256(repr(tool_versions()).encode())
    files = (p for name in _PACKAGES for p in (_ROOT / name).rglob("*"))
    for path in sorted(p.relative_to(_ROOT).as_posix() for p in files if p.suffix in _SOURCES):
        digest.update(repr((path, (_ROOT / path).read_text(encoding="utf-8"))).encode())
    return digest.hexdigest()


def revision() -> dict[str, Any]:
    """The ``commit``, and whether the source is ``modified`` since. Both are None if unknown."""
    if (_ROOT / ".git").exists():
        try:
            changes = _git("status", "--porcelain", "--", *_PACKAGES)
            return {"commit": _git("rev-parse", "HEAD"), "modified": bool(changes)}
        except (OSError, subprocess.CalledProcessError):
            pass
    origin = json.loads(metadata.distribution("pqhdl").read_text("direct_url.json") or "{}")
    commit = origin.get("vcs_info", {}).get("commit_id")
    return {"commit": commit, "modified": False if commit else None}


def _git(*arguments: str) -> str:
    done = subprocess.run(["git", *arguments], cwd=_ROOT, capture_output=True, check=True)
    return done.stdout.decode(errors="replace").strip()
