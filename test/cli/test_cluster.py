"""`simulate --cluster`, on a real Dask scheduler on this machine."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

distributed = pytest.importorskip("distributed")

from mdp_expert_selector.experiments import parallel

SWEEP = ["simulate", "--steps", 2000, "--seeds", 8, "--json"]
LOCAL = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 0, "processes": True}


class Killer(distributed.SchedulerPlugin):
    """Kills a worker as it is handed a task, once some are done."""

    def __init__(self, workers):
        self.workers, self.finished, self.victim = workers, 0, None

    def start(self, scheduler):
        self.scheduler = scheduler

    def transition(self, key, start, finish, *_, **__):
        self.finished += finish == "memory"
        if finish == "processing" and self.finished >= 3 and self.victim is None:
            self.victim = self.workers[self.scheduler.tasks[key].processing_on.name]
            self.victim.kill()


@pytest.fixture
def cluster():
    with distributed.LocalCluster(**LOCAL) as scheduler:
        yield scheduler


def test_a_cluster_gives_the_same_results_though_a_worker_is_killed(cli, cluster):
    alone, table = json.loads(cli(*SWEEP)[1]), Path("runs/simulation/regret.csv").read_text()
    command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
    command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard", "--name"]
    workers = {name: subprocess.Popen([*command, name]) for name in ("first", "second")}
    try:
        cluster.wait_for_workers(2, timeout=90)
        killer = Killer(workers)
        killer.start(cluster.scheduler)
        cluster.scheduler.add_plugin(killer)
        status, out, _ = cli(*SWEEP, "--cluster", cluster.scheduler_address, "--out", "there")
        assert (status, json.loads(out)["ranking"]) == (0, alone["ranking"])
        assert (Path("there/regret.csv").read_text(), killer.victim.wait(90)) == (table, -9)
    finally:
        for worker in workers.values():
            worker.kill()
            worker.wait()


def test_a_scheduler_without_workers_or_gone_is_named(cli, cluster, monkeypatch):
    monkeypatch.setattr(parallel, "PATIENCE", 1)
    address = cluster.scheduler_address
    status, _, errors = cli(*SWEEP, "--cluster", address)
    assert (status, "has no workers" in errors) == (2, True)
    cluster.close()
    for wrong in (address, "nonsense://"):
        status, _, errors = cli(*SWEEP, "--cluster", wrong)
        assert (status, "no Dask scheduler answers" in errors) == (2, True)
