"""A real local Ray cluster, which talks to nothing but the loopback address."""

import os
import runpy
import site
import sys
import tempfile
import threading
from pathlib import Path

import manual
import numpy as np
import pytest
from support import ROOT, noise, same

import pixloom as px
from pixloom.ray import map_batches

PIPELINE = px.presets.imagenet()


@pytest.fixture(scope="module")
def ray():
    # Short, because the paths of Ray's sockets start with it.
    with (
        tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as home,
        pytest.MonkeyPatch.context() as patch,
    ):
        # Without this file Ray asks the clouds' metadata addresses where it runs, even with
        # usage statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
        patch.setenv("PYTHONUSERBASE", site.getuserbase())
        patch.setenv("HOME", home)
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on Linux too: loopback only
        assert "ray" not in sys.modules, "Ray reads its settings when it is imported"
        import ray

        ray.init(
            address="local",
            num_cpus=3,
            num_gpus=0,
            include_dashboard=False,
            object_store_memory=512 << 20,
            _node_ip_address="127.0.0.1",
            _temp_dir=home,
        )
        try:
            ray.data.DataContext.get_current().enable_progress_bars = False
            yield ray
        finally:
            ray.shutdown()


@pytest.fixture
def files(tmp_path):
    paths = [str(tmp_path / f"{i:02}.png") for i in range(12)]
    for i, path in enumerate(paths):
        px.save(path, noise(40 + i, 90 - 3 * i, 3, seed=i))
    return paths


def descendants():
    import psutil  # Ray brings it

    return psutil.Process().children(recursive=True)


def check(rows, files, pipeline=PIPELINE):
    """Each file once, with the tensor of a single process."""
    assert sorted(row["path"] for row in rows) == files
    for row in rows:
        same(row["image"], pipeline(px.load(row["path"])))


def test_the_cluster_listens_on_loopback_only(ray):
    sockets = [one for process in descendants() for one in process.net_connections("tcp")]
    addresses = {one.laddr.ip.removeprefix("::ffff:") for one in sockets if one.status == "LISTEN"}
    assert "127.0.0.1" in addresses
    assert addresses <= {"127.0.0.1", "::1"}


def test_a_worker_is_killed_in_the_middle_of_a_batch(ray, files):
    # One file is at first a pipe, on which the actor that gets it waits to be killed.
    trap = files[7]
    os.rename(trap, trap + ".real")
    os.mkfifo(trap)
    killed = []

    def holds_trap(process):
        return any(os.path.realpath(fd) == trap for fd in Path(f"/proc/{process.pid}/fd").glob("*"))

    def kill_the_reader():
        with open(trap, "wb"):
            while not killed:
                killed.extend(filter(holds_trap, descendants()))
            os.rename(trap + ".real", trap)
            killed[0].kill()

    threading.Thread(target=kill_the_reader, daemon=True).start()
    paths = ray.data.from_items([{"path": path} for path in files], override_num_blocks=6)
    rows = map_batches(paths, PIPELINE, column="path", threads=1, actors=2, batch_size=2).take_all()
    assert len(killed) == 1
    check(rows, files)


def test_mixed_sizes_and_a_batch_of_bad_files(ray, files):
    for path in files[:5]:
        Path(path).write_bytes(b"broken")
    pipeline = px.Pipeline().resize(shorter=20)
    data = ray.data.read_binary_files(files, include_paths=True, override_num_blocks=2)
    rows = map_batches(data, pipeline, column="bytes", batch_size=3, skip_bad=True).take_all()
    assert set(rows[0]) == {"path", "image"}
    check(rows, files[5:], pipeline)


@pytest.mark.parametrize("page", manual.pages_that_need("ray"))
def test_a_page_runs(ray, page, tmp_path, monkeypatch):
    manual.run(page, "ray", tmp_path, monkeypatch)


def test_the_example(ray, files, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["ray_batches.py", str(tmp_path)])
    runpy.run_path(str(ROOT / "examples/ray_batches.py"))
    mean = PIPELINE([px.load(path) for path in files]).numpy().mean(dtype=np.float64)
    assert f"12 images, mean {mean:.4f}" in capsys.readouterr().out
