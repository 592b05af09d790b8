import subprocess

import pytest

from churro_ds.common.storage import open_location, replacing_folder, write_atomically
from churro_ds.common.workspace import Workspace, list_names
from churro_ds.curation.page import Scan
from churro_ds.pipeline.cache import remove, size_of
from churro_ds.pipeline.dispatch import share_scans


@pytest.mark.parametrize("workspace", [".churro-ds", "elsewhere/cache"])
def test_git_ignores_a_workspace(tmp_path, workspace):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    Workspace(str(tmp_path / workspace)).create()
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=tmp_path) == b""


def test_a_workspace_in_a_users_folder_hides_none_of_its_files_from_git(tmp_path):
    (tmp_path / "notes.txt").touch()
    Workspace(str(tmp_path)).create()
    assert not (tmp_path / ".gitignore").exists()


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_disk_and_an_object_store_behave_alike(tmp_path, is_remote):
    workspace = Workspace(f"memory://{tmp_path.name}" if is_remote else str(tmp_path / "workspace"))
    workspace.create()
    write_atomically(workspace.stages / "book" / "part", b"12345")
    assert (list_names(workspace.stages), size_of(workspace.stages)) == ({"book"}, 5)
    remove(workspace.stages)
    assert (list_names(workspace.stages), size_of(workspace.stages)) == (set(), 0)

    (tmp_path / "1.png").write_bytes(b"scan")
    [scan] = share_scans(workspace, "book", {"1.xml": Scan(path="1.png", location=str(tmp_path / "1.png"))}).values()
    assert scan.location.startswith("memory://") == is_remote
    with open_location(scan.location) as file:
        assert file.read() == b"scan"


def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path):
    folder = tmp_path / "parent" / "folder"
    for name in ("first", "second"):
        with replacing_folder(folder) as staging:
            (staging / name).touch()
    with pytest.raises(KeyboardInterrupt), replacing_folder(folder) as staging:
        (staging / "third").touch()
        raise KeyboardInterrupt
    assert (list_names(folder), list_names(folder.parent)) == ({"second"}, {"folder"})
