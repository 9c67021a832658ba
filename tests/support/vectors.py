"""Known-answer files that are kept outside the project."""

import os
from pathlib import Path

import pytest

from pqhdl.hdl import catalog


def vector_files(pattern):
    """The files that match under ``$PQHDL_VECTORS``. Skips the test if that is not set."""
    if not (folder := os.environ.get("PQHDL_VECTORS")):
        pytest.skip("set PQHDL_VECTORS to a folder of known-answer files")
    files = sorted(Path(folder).glob(pattern))
    assert files, f"no {pattern} in {folder}"
    return files


def answer_files(core):
    if core.startswith("ml-kem"):
        return vector_files("mlkem/*/internalProjection.json")
    if core == "newhope-usenix":
        return vector_files("newhope-usenix/testvectors-ref.txt")
    # A file is named for its set, or else its folder is.
    (path,) = (
        path
        for path in vector_files("**/*.rsp")
        if "round2-2019" not in path.parts
        and catalog.lookup(path.parent.name if path.stem.startswith("PQC") else path.stem)
        is catalog.find(core)
    )
    return [path]
