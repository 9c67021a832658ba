"""The report that the manual's figures come from."""

import json
from pathlib import Path

FIGURES = Path(__file__).parents[2] / "docs/figures.json"


def published():
    return json.loads(FIGURES.read_bytes())
