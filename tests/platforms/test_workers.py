import multiprocessing
import os
import pickle
import time
from functools import partial

from pqhdl.platforms import ToolError
from pqhdl.platforms.workers import open_workers
from pqhdl.sim.leakage import SecretSteers


def test_a_job_that_raises_or_dies_ends_no_other():
    jobs = {"dies": partial(os._exit, 9), "raises": partial(int, "x"), "gives": partial(pow, 2, 5)}
    with open_workers(3) as workers:
        for name, job in jobs.items():
            workers.start(name, job)
        outcomes = dict(workers.next_done() for _ in jobs)
    assert (outcomes["gives"], type(outcomes["raises"])) == (32, ValueError)
    assert "ended with status 9" in str(outcomes["dies"])


def test_leaving_stops_what_is_running():
    before = set(multiprocessing.active_children())
    with open_workers(1) as workers:
        workers.start("sleeps", partial(time.sleep, 3600))
        (process,) = set(multiprocessing.active_children()) - before
    assert not process.is_alive()


def test_errors_cross_between_processes():
    for error in (ToolError("Routing", "a\nERROR: b"), SecretSteers("unit", "an address")):
        copy = pickle.loads(pickle.dumps(error))
        assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))
