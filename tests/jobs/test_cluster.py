"""A real scheduler and two workers, on loopback."""

import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import pytest

import wayside

distributed = pytest.importorskip("distributed")


@pytest.fixture
def unused_address():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture
def cluster(unused_address, tmp_path):
    """Its address, and its workers' processes by name."""
    with ExitStack() as stack:

        def start(*arguments):
            local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
            process = stack.enter_context(
                subprocess.Popen([sys.executable, "-m", "dask", *arguments, *local], cwd=tmp_path)
            )
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", unused_address.rpartition(":")[2])
        yield (
            unused_address,
            {name: start("worker", unused_address, "--name", name, "--nthreads", "1", "--no-nanny") for name in "ab"},
        )


@pytest.mark.slow
def test_the_tables_are_a_local_runs_even_if_a_worker_is_killed(cluster, audited, road, tmp_path):
    """The first drive's digest is cached, so the cluster maps only the second."""
    address, workers = cluster
    (tmp_path / "survey/digests").mkdir(parents=True)
    shutil.copy(audited.report.parent / f"digests/{audited.passes[0].stretches[0]}.zip", tmp_path / "survey/digests")
    with distributed.Client(address, timeout=120) as client:
        client.wait_for_workers(2, 120)

        def kill_one_at_work():
            names = {where: about["name"] for where, about in client.scheduler_info()["workers"].items()}
            while not (busy := [where for where, tasks in client.processing().items() if tasks]):
                time.sleep(0.1)
            time.sleep(3)
            workers[names[busy[0]]].kill()

        threading.Thread(target=kill_one_at_work, daemon=True).start()
        wayside.audit(road[0], tmp_path / "survey", settings=wayside.Settings(cluster=address))
    assert {worker.poll() for worker in workers.values()} == {None, -9}
    for name in ("assets.csv", "observations.csv"):
        assert (tmp_path / "survey" / name).read_bytes() == (audited.report.parent / name).read_bytes()


def test_an_address_without_a_scheduler_is_named(unused_address, road, tmp_path, monkeypatch):
    monkeypatch.setattr("wayside.jobs.cluster.CONNECT_S", 0.2)
    with pytest.raises(wayside.InputError, match="running scheduler"):
        wayside.audit(road[0], tmp_path, settings=wayside.Settings(cluster=unused_address))
