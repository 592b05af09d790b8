import json
import os
import shutil
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import dask
import pytest
from distributed import Client, LocalCluster, Status

from churro_ds.common.errors import RunError
from churro_ds.common.storage import to_path
from churro_ds.dataset import shards
from churro_ds.pipeline import pool
from churro_ds.pipeline.pool import ClusterPool, Died
from support.builds import InProcess, build, churro, rows, wait_until, write_corpus


def started_workers(cluster):
    return [nanny.pid for nanny in cluster.workers.values() if nanny.process.status == Status.running]


@contextmanager
def two_workers():
    # A local cluster gives up a worker that takes over 15 seconds to start again, as one may on a busy machine.
    with (
        dask.config.set({"distributed.deploy.lost-worker-timeout": "10m"}),
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=50
        ) as cluster,
    ):
        yield cluster
        # Dask raises or hangs if a cluster closes while one of its workers is starting again.
        wait_until(lambda: len(cluster.scheduler.workers) == len(started_workers(cluster)) == 2)


def test_a_cluster_that_loses_a_worker_midway_gives_the_rows_of_a_local_build(tmp_path):
    corpus = write_corpus(tmp_path / "book", 150, suffix=".tif")
    build(corpus, "--workspace", "local-workspace", "--out", "local")
    with two_workers() as cluster, Client(cluster, set_as_default=False) as client:
        victim = next(iter(client.run(os.getpid).values()))

        def kill_midway():
            wait_until(lambda: any(Path().glob(".churro-ds/stages/book/ordered/*.part")))
            os.kill(victim, 9)

        killer = threading.Thread(target=kill_midway)
        killer.start()
        build(corpus, "--scheduler", cluster.scheduler_address)
        killer.join()
        assert victim not in client.run(os.getpid).values()
        assert cluster.scheduler.n_tasks > 20
    assert rows() == rows("local")


def test_only_the_task_that_ends_every_worker_is_given_up(tmp_path):
    def square_unless_thirteen(number):
        if number == 13:
            (tmp_path / f"doomed-{os.getpid()}").touch()
            time.sleep(600)
        return number * number

    def kill_the_doomed():
        """Only once they have started, since Dask does not replace a worker that dies sooner."""
        for pid in started_workers(cluster):
            if (mark := tmp_path / f"doomed-{pid}").exists():
                mark.unlink()
                os.kill(pid, 9)
        return mapping.done()

    with ThreadPoolExecutor(1) as thread, two_workers() as cluster, Client(cluster, set_as_default=False) as client:
        mapping = thread.submit(dict, ClusterPool(client, print).map(square_unless_thirteen, range(11, 15)))
        wait_until(kill_the_doomed)
    results = mapping.result()
    assert isinstance(results.pop(13), Died)
    assert results == {11: 121, 12: 144, 14: 196}


@pytest.mark.parametrize(("lost", "message"), [("workers", "has no workers"), ("scheduler", "no longer answers")])
def test_a_map_that_loses_its_cluster_says_so_and_ends(monkeypatch, lost, message):
    monkeypatch.setattr(pool, "_SECONDS_WITHOUT_WORKERS", 0)
    monkeypatch.setattr(pool, "_SECONDS_BETWEEN_CHECKS", 0.05)
    said = []
    options = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **options) as cluster,
        Client(cluster.scheduler_address, timeout=2, set_as_default=False) as client,
    ):
        results = ClusterPool(client, said.append).map(abs, range(100))
        next(results)
        cluster.scale(0) if lost == "workers" else cluster.close()
        wait_until(lambda: not cluster.scheduler.workers)
        with pytest.raises(RunError, match=message):
            list(results)
    assert lost == "scheduler" or "Waiting up to" in said[0]


@pytest.mark.parametrize("is_shared", [True, False])
def test_a_cluster_writes_the_shards_if_it_sees_their_folder(tmp_path, monkeypatch, is_shared):
    written_by, write_shard = [], shards.write_shard

    def spy(task, *arguments):
        is_on_cluster = "Dask" in threading.current_thread().name
        if is_on_cluster and not is_shared:
            task = task._replace(marker=tmp_path / "another disk" / task.marker.name)
        checksum = write_shard(task, *arguments)
        written_by.extend(["cluster" if is_on_cluster else "here"] if checksum else [])
        return checksum

    spy.__module__, spy.__qualname__ = shards.__name__, "write_shard"  # so that it is pickled by name
    monkeypatch.setattr(shards, "write_shard", spy)
    monkeypatch.setattr(shards, "_FEWEST_ROWS_FOR_WORKERS", 0)
    monkeypatch.setattr(shards, "LocalPool", InProcess)
    options = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **options) as cluster:
        quotas = "--dev-pages", "1", "--test-pages", "1"
        build(write_corpus(tmp_path / "book", 4), "--scheduler", cluster.scheduler_address, *quotas)
    assert written_by == ["cluster" if is_shared else "here"] * 3
    assert len(rows()) == 4
    assert [path.suffix for path in Path("churro-ds/data").iterdir()] == [".parquet"] * 3


def test_a_malformed_scheduler_address_is_a_message(tmp_path):
    assert "No Dask scheduler" in churro(
        "build", write_corpus(tmp_path / "book", 1), "--scheduler", "127.0.0.1:x", status=1
    )


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@pytest.fixture
def bucket(tmp_path, monkeypatch):
    """A bucket on a real SeaweedFS S3 server."""
    import s3fs

    if not shutil.which("weed"):
        pytest.skip("needs SeaweedFS's `weed` on PATH")
    names = [f"-{service}.port{kind}" for service in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    (tmp_path / "s3").mkdir()
    identity = {"name": "test", "credentials": [{"accessKey": "test", "secretKey": "test"}], "actions": ["Admin"]}
    (tmp_path / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = ["weed", "server", "-s3", "-dir=s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.config=s3.json"]
    command += [
        "-master.volumeSizeLimitMB=64",
        "-master.telemetry=false",
        "-s3.port.iceberg=0",
        *(f"{n}={port}" for n, port in ports.items()),
    ]
    variables = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['-s3.port']}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", ports["-s3.port"])) == 0

    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            wait_until(is_listening, server)
            storage = s3fs.S3FileSystem(skip_instance_cache=True)
            storage.mkdir("pages")
            yield storage
        finally:
            server.kill()


def test_a_cluster_with_its_workspace_on_s3_gives_the_rows_of_a_local_build(tmp_path, bucket):
    corpus = write_corpus(write_corpus(tmp_path / "book", 6, suffix=".tif") / "more", 3).parent
    build(corpus, "--workspace", "local-workspace", "--out", "local")
    with two_workers() as cluster:
        options = ["--workspace", "s3://pages/workspace", "--scheduler", cluster.scheduler_address]
        assert build(corpus, *options)["decoding"] == 9
        assert rows() == rows("local")
        assert bucket.exists("pages/workspace/kept/splits.parquet")
        assert build(corpus, *options) == {}

        bucket.pipe_file("pages/workspace/build.lease", json.dumps({"holder": "far", "renewed": time.time()}).encode())
        assert "Another build (on far)" in churro("build", corpus, *options, status=1)
        bucket.pipe_file("pages/workspace/build.lease", json.dumps({"holder": "far", "renewed": 0}).encode())

    churro("workspace", "prune", "--workspace", "s3://pages/workspace")
    churro("workspace", "prune", "--caches", "--workspace", "s3://pages/workspace")
    bucket.invalidate_cache()
    assert [path for path in bucket.find("pages/workspace") if "/kept/" not in path] == [
        "pages/workspace/.churro-ds-workspace"
    ]


def test_a_workspace_in_an_object_store_keeps_the_splits_of_its_dataset(tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "LocalPool", InProcess)  # which alone sees this store
    corpus, workspace = write_corpus(tmp_path / "book", 3), f"memory://{tmp_path.name}"
    build(corpus, "--workspace", workspace)
    assert to_path(f"{workspace}/kept/splits.parquet").read_bytes() == Path("churro-ds/splits.parquet").read_bytes()
    assert build(corpus, "--workspace", workspace) == {}
