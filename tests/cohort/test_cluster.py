import socket
import subprocess
import sys
from contextlib import ExitStack

import pytest
from distributed import Client, LocalCluster
from reviews import write_patchwork

from napari_wheresee import WhereSeeError, load_model, open_slide, score_cohort
from napari_wheresee.cohort import cluster
from napari_wheresee.cohort.run import Run
from napari_wheresee.scoring.slide.filling import start_map
from napari_wheresee.scoring.slide.threads import BATCH

ON_THIS_COMPUTER = {"host": "127.0.0.1", "dashboard_address": None, "processes": False}


def test_a_worker_killed_part_way_changes_no_result(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "TILES_A_JOB", BATCH)
    write_patchwork(folder / "large.tif", *["012301"] * 6)
    (folder / "bad.svs").write_bytes(b"nothing")
    with ExitStack() as stack:
        scheduler = stack.enter_context(
            LocalCluster(n_workers=0, protocol="tcp", **ON_THIS_COMPUTER)
        )
        address = scheduler.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
        command += ["--nthreads", "1", "--host", "127.0.0.1", "--no-dashboard"]
        workers = [subprocess.Popen([*command, "--name", f"w{n}"]) for n in range(2)]
        for worker in workers:
            stack.callback(worker.wait)
            stack.callback(worker.kill)
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        killed = []

        def kill_a_busy_worker(stage, done, total):
            busy = [w.name for w in list(scheduler.scheduler.workers.values()) if w.processing]
            if busy and not killed and stage.startswith("Scoring"):
                killed.append(busy[0])
                workers[int(busy[0][1])].kill()

        run = Run(load_model(), tmp_path / "there", progress=kill_a_busy_worker)
        there = list(run.over([folder], scheduler=address))
    assert killed
    assert there == score_cohort(folder, tmp_path / "here")
    for path in (tmp_path / "here").iterdir():
        assert path.read_bytes() == (tmp_path / "there" / path.name).read_bytes()


def test_local_workers_give_the_results_of_one_process(folder, frozen):
    options = {"model": load_model(frozen / "model-v2"), "mpp": 0.4}
    assert score_cohort(folder, workers=1, **options) == score_cohort(folder, **options)


def test_a_scheduler_that_is_not_there_is_named(folder, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(WhereSeeError, match=f"Cannot reach {address}"):
            score_cohort(folder, scheduler=address)


def test_a_run_that_is_stopped_marks_no_slide_as_failed(tmp_path):
    with open_slide(write_patchwork(tmp_path / "a.tif", "01")) as slide:
        tasks = start_map(slide, load_model()).tasks
        with LocalCluster(n_workers=0, protocol="tcp", **ON_THIS_COMPUTER) as scheduler:
            with cluster.Cluster(None, scheduler.scheduler_address) as stopped:
                batches = stopped.run(slide, tasks, load_model())
            with pytest.raises(KeyboardInterrupt):
                next(batches)
