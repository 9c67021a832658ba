"""Running outside tools."""

import sys

import pytest

from pqhdl.platforms import ToolError, tools


def test_a_tool_that_crashes_is_reported_by_its_reason(tmp_path):
    (tmp_path / "tool.py").write_text("raise OSError('no room ' + 'to map')\n")
    with pytest.raises(ToolError) as raised:
        tools.run("Routing", [sys.executable, "tool.py"], tmp_path)
    assert str(raised.value) == "Routing failed: OSError: no room to map"
    assert "Traceback" in raised.value.log
