import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

import workbench as wb
from workbench.cli import main

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.filterwarnings("ignore:The last change")

LABELLER = """
import sys, workbench as wb
bench = wb.load(sys.argv[1], autosave=True)
for row in range(10, 290, 2):
    bench.labels.mark([row, row + 1], "normal")
    print(row, flush=True)
    if row == 10:
        input()
input()
"""

# Stops in the middle of a write, with some of it on the disk, and waits there to be killed.
INTERRUPTED = """
import sys, workbench as wb
from workbench.storage import ProjectFile
bench = wb.load(sys.argv[1], autosave=sys.argv[2] == "autosave")
put = ProjectFile.put
def put_and_wait(file, parts):
    file._db.execute("PRAGMA cache_size = 1")
    put(file, parts)
    print("writing", flush=True)
    input()
ProjectFile.put = put_and_wait
bench.labels.mark(range(300), "normal", note="long " * 100)
bench.save()
"""


@contextmanager
def killed_at_the_end(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:
        try:
            yield child
        finally:
            child.kill()


@contextmanager
def files_limited_to(size):
    """Writing past `size` fails, as on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_second_process_may_read_but_not_write_and_a_kill_loses_no_label(served, saved, claims):
    with killed_at_the_end(LABELLER, saved) as child:
        assert child.stdout.readline() == "10\n"
        reader = wb.load(saved)
        assert len(reader.labels) == 5
        for write in (lambda: served(claims), lambda: reader.save(overwrite=True)):
            with pytest.raises(wb.WorkbenchError, match="open in another workbench"):
                write()
        print(file=child.stdin, flush=True)
        acknowledged = [int(child.stdout.readline()) for _ in range(20)]
        child.kill()
        acknowledged += map(int, child.stdout)
    kept = list(served(claims).labels.frame.index[3:])
    assert kept == list(range(10, 10 + len(kept)))
    assert len(kept) % 2 == 0
    assert acknowledged[-1] + 1 in kept


@pytest.mark.parametrize("mode", ["save", "autosave"])
def test_a_kill_in_the_middle_of_a_write_leaves_the_old_project(saved, mode):
    before, scores = saved.read_bytes(), wb.load(saved).scores
    with killed_at_the_end(INTERRUPTED, saved, mode) as child:
        assert child.stdout.readline() == "writing\n"
    assert (saved.read_bytes() == before) == (mode == "save")
    bench = wb.load(saved)
    assert list(bench.labels.frame.index) == [0, 1, 2]
    assert bench.scores.equals(scores)
    bench.save()
    assert sorted(path.name for path in saved.parent.iterdir()) == ["claims.csv", saved.name]


def test_on_a_full_disk_a_change_is_refused_and_nothing_is_lost(served, saved):
    bench = served(saved)
    with (
        files_limited_to(saved.stat().st_size),
        pytest.raises(wb.WorkbenchError, match="Cannot save"),
    ):
        bench.labels.mark(range(300), "normal", note="long " * 1000)
    assert list(bench.labels.frame.index) == [0, 1, 2]
    assert not bench.labels.can_undo
    bench.labels.mark([5], "normal")
    assert list(wb.load(saved).labels.frame.index) == [0, 1, 2, 5]


@pytest.mark.parametrize("name", ["claims.csv.workbench", "out.csv", "out.parquet", "out.xlsx"])
def test_on_a_full_disk_the_old_file_survives(saved, claims, name, capsys):
    if (path := saved.with_name(name)) != saved:
        path.write_text("last month's")
    before = {each: each.read_bytes() for each in saved.parent.iterdir()}
    command = ["score", saved, claims, "-o", path]
    if path == saved:
        command = ["detect", claims, "--components", "knn", "--save", saved, "--overwrite"]
    with files_limited_to(8000):
        assert main(list(map(str, command))) == 1
    assert f"{path}: " in capsys.readouterr().err.splitlines()[-1]
    assert {each: each.read_bytes() for each in saved.parent.iterdir()} == before


def test_a_file_changed_behind_the_apps_back_is_not_written_to(served, saved):
    bench = served(saved)
    with closing(sqlite3.connect(saved)) as db, db:
        db.execute("UPDATE revision SET token = 'theirs'")
    with pytest.raises(wb.WorkbenchError, match="Another program has changed"):
        bench.labels.mark([5], "normal")


@pytest.mark.parametrize("length", [0, 10, 99, 4096, 20_000, -4096, -1])
def test_a_truncated_file_is_refused_and_left_alone(served, saved, claims, length):
    saved.write_bytes(cut := saved.read_bytes()[:length])
    for attempt in [lambda: wb.load(saved), lambda: served(claims if length else saved)]:
        with pytest.raises(wb.WorkbenchError, match=r"damaged or cut short|not a project file"):
            attempt()
    assert saved.read_bytes() == cut


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA user_version = 99", r"newer release \(format 99"),
        ("UPDATE blobs SET bytes = zeroblob(length(bytes)) WHERE rowid = 5", "checksum"),
        ("UPDATE parts SET json = replace(json, 'knn', 'lof')", "damaged"),
        ("DROP TABLE labels; CREATE VIEW labels AS SELECT 1", "tables have been changed"),
        ("PRAGMA application_id = 0", "not a project file"),
    ],
)
def test_a_newer_or_altered_file_is_refused_and_left_alone(served, saved, claims, change, message):
    with closing(sqlite3.connect(saved)) as db:
        db.executescript(change)
    before = saved.read_bytes()
    for attempt in (lambda: wb.load(saved), lambda: served(claims)):
        with pytest.raises(wb.WorkbenchError, match=message):
            attempt()
    assert saved.read_bytes() == before
