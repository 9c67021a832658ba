"""Workers for tests: a Dask cluster on loopback, and a stand-in that makes rows up."""

from contextlib import closing, contextmanager

from pqhdl.figures.rows import Build, derive, rates
from pqhdl.platforms.manifest import describe
from pqhdl.platforms.workers import Workers
from pqhdl.sim.sets import title


@contextmanager
def local_cluster(workers=2):
    """Gives the scheduler's address. Each worker is a process."""
    from distributed import LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": None, "memory_limit": 0}
    with LocalCluster(n_workers=workers, threads_per_worker=1, **settings) as cluster:
        yield cluster.scheduler_address


def made_up(design):
    """Cycles for each operation, and area. More units are faster, up to a point, and larger."""
    options = {"lanes": 1, **design.options}
    units = options["lanes"] + options.get("butterflies", 0)
    in_luts = {"dsp": options.get("multipliers") == "lut", "bram": options.get("memories") == "lut"}
    lut = 5000 + 100 * units + 150 * units * in_luts["dsp"] + 4000 * in_luts["bram"]
    area = {"lut": lut, "ff": 700, "dsp": units * (not in_luts["dsp"]), "bram": 10}
    area["bram"] *= not in_luts["bram"]
    cycles = 1000 + 64_000 // min(options["lanes"], 64) + 9000 // options.get("butterflies", 9000)
    return cycles, area


def made_up_row(job):
    design = job.point.design
    if not design.operations:
        area = dict.fromkeys(("lut", "ff", "dsp", "bram"), 1)
        return describe(design) | area | {"cycles": {"latency": 2, "interval": 1}}
    each, area = made_up(design)
    cycles = {title(design, op.set, op.name): each for op in design.operations}
    interval = {name: count + 50 for name, count in cycles.items()}
    row = describe(design) | {"cycles": cycles, "interval": interval}
    if isinstance(job, Build) or job.bus == "uart":
        row["line_bytes"] = dict.fromkeys(cycles, 5760)
    if isinstance(job, Build):
        routed = {"board": job.board, "used": {"LUT4s": [1, 2]}, "clock_mhz": 50, "mhz": 60}
        return row | routed | {"ops_per_second": rates(interval, 50)}
    row |= area | {"toggles": cycles, "ram_bits": 1}
    return row | derive(design, row) | {"mhz": None, "ops_per_second": None}


class Pretend(Workers):
    """Ends the latest job first. ``measure`` may raise; ``started`` lists the jobs."""

    def __init__(self, measure=made_up_row, size=2):
        super().__init__(size)
        self.measure, self.started = measure, []

    def replace(self, monkeypatch, verb):
        monkeypatch.setattr(f"pqhdl.cli.{verb}.open_workers", lambda *_: closing(self))
        return self

    def _start(self, job):
        self.started.append(job)
        return job

    def _wait(self, handles):
        return handles[-1:]

    def _collect(self, job):
        try:
            return self.measure(job)
        except Exception as error:
            return error

    def close(self):
        self._names.clear()
