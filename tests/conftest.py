import pytest
from hypothesis import HealthCheck, settings

from pqhdl.cli.main import main

# Seeded, and with no deadline: no test's outcome depends on chance or on time.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PQHDL_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def pqhdl(capsys, tmp_path, monkeypatch):
    """Runs the command in an empty folder. Gives its exit status, its output and its errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
