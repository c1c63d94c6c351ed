"""A project has one writer at a time, and a crash leaves nobody locked out."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from workbench.errors import WorkbenchError
from workbench.storage import Lock, ProjectInUseError

HOLDER = """
import os, sys
from pathlib import Path
from workbench.storage.lock import Lock
os.umask(0o077)
lock = Lock(Path(sys.argv[1]))
if not os.fork():  # a worker, which outlives its parent
    print("held", flush=True)
sys.stdin.read()
"""


def test_a_killed_holder_leaves_a_file_that_anyone_can_take_over(tmp_path):
    project, pipe = tmp_path / "a.workbench", subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", HOLDER, project], stdin=pipe, stdout=pipe) as held:
        assert held.stdout.readline() == b"held\n"
        with pytest.raises(ProjectInUseError):
            Lock(project)
        held.kill()
        held.wait()
        assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o666]
        Lock(project).close()
    assert not any(tmp_path.iterdir())


def test_another_thread_may_release_it(tmp_path):
    with ThreadPoolExecutor(1) as pool:
        lock = pool.submit(Lock, tmp_path / "a").result()
        with pytest.raises(ProjectInUseError):
            Lock(tmp_path / "a")
        lock.close()
        Lock(tmp_path / "a").close()


def test_writers_that_follow_each_other_never_overlap(tmp_path):
    def write(_):
        for _ in range(100):
            with closing(Lock(tmp_path / "a")):
                (tmp_path / "inside").mkdir()  # it raises if another writer is here
                (tmp_path / "inside").rmdir()

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(write, range(3)))
    assert not any(tmp_path.iterdir())


def test_a_place_that_cannot_hold_the_lock_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(WorkbenchError, match=r"Cannot save to .*a\.workbench"):
        Lock(tmp_path / "file" / "a.workbench")
