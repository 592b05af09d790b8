import errno
import signal
from pathlib import Path

import psutil
import pyarrow.parquet as pq
import pytest
from fsspec.implementations.memory import MemoryFileSystem

from churro_ds.common.errors import ChurroError
from churro_ds.common.workspace import Workspace
from churro_ds.dataset import swap
from churro_ds.pipeline import pool
from churro_ds.pipeline.lock import hold_workspace
from churro_ds.pipeline.pool import Died, LocalPool
from support import deadly
from support.builds import (
    InProcess,
    build,
    churro,
    dropped,
    files_of,
    rows,
    start,
    wait_until,
    write_corpus,
    write_page,
)


def appears(glob):
    return lambda: any(Path().glob(glob))


def test_a_build_killed_three_times_resumes_to_the_same_rows_as_any_number_of_workers(tmp_path):
    build(write_corpus(tmp_path / "old", 2))
    old = files_of("churro-ds")
    corpus = write_corpus(tmp_path / "book", 150, size=(600, 800), suffix=".tif")

    for glob in (
        ".churro-ds/stages/book/ordered/*.part",
        ".churro-ds/images/*/??/*.jpg",
        ".churro-ds.*/data/*.parquet",
    ):
        process = start("churro-ds", "build", corpus)
        wait_until(appears(glob), process)
        workers = psutil.Process(process.pid).children()
        process.kill()
        process.communicate()
        # The last kill may come just after the swap.
        assert files_of("churro-ds") == old or len(rows()) == 150
        wait_until(lambda: all(not w.is_running() or w.status() == psutil.STATUS_ZOMBIE for w in workers))  # noqa: B023

    assert set(build(corpus)) <= {"dataset"}
    for workers in (1, 3):
        build(corpus, "--workers", workers, "--workspace", f"workspace{workers}", "--out", f"out{workers}")
        assert rows(f"out{workers}") == rows()
    assert len(rows()) == 150


def test_ctrl_c_ends_the_build_with_a_message(tmp_path):
    corpus = write_corpus(tmp_path / "book", 100)
    process = start("churro-ds", "build", corpus, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_until(appears(".churro-ds/stages/book/parsed/*.part"), process)
    process.send_signal(signal.SIGINT)
    said = process.communicate()[0]
    assert (process.returncode, "Interrupted" in said, "Traceback" in said) == (130, True, False), said
    assert not Path("churro-ds").exists()


def test_the_pool_blames_only_the_task_that_kills_workers():
    results = dict(LocalPool(2).map(deadly.square_unless_thirteen, range(20)))
    assert isinstance(results.pop(13), Died)
    assert results == {number: number**2 for number in range(20) if number != 13}


def test_a_scan_that_kills_its_worker_is_dropped_alone_and_tried_again_next_time(tmp_path, monkeypatch):
    corpus = write_corpus(tmp_path / "book", 2)
    write_page(corpus, "cursed")
    monkeypatch.setenv("CHURRO_DS_STAGES", "support.deadly:die_on_a_cursed_scan")
    Path("curse").touch()
    build(corpus)
    Path("curse").unlink()
    assert [(row["source_path"], row["reason"]) for row in dropped()] == [("cursed.xml", "image-killed-worker")]
    assert len(rows()) == 2
    assert build(corpus)["images"] == 1
    assert len(rows()) == 3

    churro("workspace", "prune", "--caches")
    Path("curse").touch()
    assert "would be lost to a fault" in churro("build", corpus, status=1)
    assert len(rows()) == 3


def test_a_file_that_storage_failed_to_give_is_read_again_next_time(tmp_path, monkeypatch):
    corpus = write_corpus(tmp_path / "book", 3)
    opening = open

    def failing(path, *arguments, **options):
        if str(path).endswith(("000.xml", "001.png")):
            raise OSError(errno.EIO, "Input/output error")
        return opening(path, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(pool, "LocalPool", InProcess)
        patch.setattr("builtins.open", failing)
        build(corpus)
    assert [row["reason"] for row in dropped()] == ["unreadable-file"] * 2
    assert build(corpus)["images"] == 2
    assert len(rows()) == 3

    (corpus / "000.xml").touch()
    with monkeypatch.context() as patch:
        patch.setattr(pool, "LocalPool", InProcess)
        patch.setattr("builtins.open", failing)
        assert "Input/output error" in churro("build", corpus, status=1)
    assert len(rows()) == 3


def test_a_full_disk_leaves_the_last_dataset_and_the_next_build_resumes(tmp_path, monkeypatch):
    corpus = write_corpus(tmp_path / "book", 2)
    build(corpus)
    before = files_of("churro-ds")
    write_page(corpus, "new")

    def no_space(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(pq.ParquetWriter, "write_table", no_space)
        assert "disk is full" in churro("build", corpus, status=1)
    assert files_of("churro-ds") == before
    build(corpus)
    assert len(rows()) == 3


def test_without_an_atomic_exchange_a_kill_between_the_renames_is_mended(tmp_path, monkeypatch):
    corpus = write_corpus(tmp_path / "book", 1)
    build(corpus)
    before = files_of("churro-ds")
    monkeypatch.setattr("churro_ds.common.storage._exchange", lambda *_: False)
    rename = Path.rename

    def dying(source, target):
        if source.name.endswith(".new"):
            raise OSError("killed")
        return rename(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", dying)
        churro("build", write_corpus(corpus, 2), status=1)
    swap.OutputFolder(Path("churro-ds"), Workspace(".churro-ds")).previous()
    assert files_of("churro-ds") == before
    build(corpus)
    assert len(rows()) == 2


@pytest.mark.parametrize("command", [["build", "book"], ["workspace", "prune"]])
def test_a_second_command_on_a_busy_workspace_is_refused(tmp_path, command):
    write_corpus(tmp_path / "book", 1)
    workspace = Workspace(".churro-ds")
    workspace.create()
    with hold_workspace(workspace, wait=False):
        assert "Another build" in churro(*command, status=1)


def test_a_lease_is_renewed_after_a_failed_renewal_and_left_to_whoever_took_it_over(tmp_path, monkeypatch):
    workspace, lease = Workspace(f"memory://{tmp_path.name}"), f"/{tmp_path.name}/build.lease"
    workspace.create()
    write, modes = MemoryFileSystem.pipe_file, []

    def fail_once(self, path, value, mode):
        modes.append(mode)
        if len(modes) == 2:
            raise ConnectionError("reset")
        write(self, path, value, mode)

    monkeypatch.setattr(MemoryFileSystem, "pipe_file", fail_once)
    with monkeypatch.context() as patch:
        patch.setattr("churro_ds.pipeline.lock._RENEW_SECONDS", 0.01)
        with hold_workspace(workspace, wait=False):
            wait_until(lambda: len(modes) > 2, seconds=20)

    with hold_workspace(workspace, wait=False) as confirm:
        confirm()
        MemoryFileSystem().pipe_file(lease, b'{"holder": "rival", "renewed": 0}', "overwrite")
        with pytest.raises(ChurroError, match="taken over"):
            confirm()
    assert b"rival" in MemoryFileSystem().cat_file(lease)
