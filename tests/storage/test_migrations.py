"""A format 1 project whose table has month-first dates, ISO dates and decimal commas."""

import shutil
import sqlite3
from contextlib import closing

import pytest

import workbench as wb
from tests.storage.fixtures.make import HERE
from workbench.errors import AmbiguityError
from workbench.storage import FORMAT
from workbench.storage.versions import read_versions
from workbench.tables import Upload

HEADER = b"ordered;paid;amount;km\n"
ONE_ROW = Upload("one.csv", HEADER + b"02/03/2025;2025-02-03;1.234;300\n")
# What the release that wrote the file gave.
ONE_SCORE, ALL_SCORES = 13.29549659668225, 26.91893970608718


@pytest.fixture
def old(tmp_path):
    return shutil.copy(HERE / "format-1-spellings.workbench", tmp_path / "old.workbench")


def format_of(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


def check(path):
    bench = wb.load(path)
    assert bench.scores.sum() == pytest.approx(ALL_SCORES, rel=1e-4)
    assert bench.labels.frame["kind"].to_dict() == {3: "odd"}
    for version in (None, "v1"):
        assert bench.score(ONE_ROW, version=version)["score"][0] == pytest.approx(ONE_SCORE, 1e-4)


def test_reading_leaves_the_file_alone_and_a_change_upgrades_it(old):
    before = old.read_bytes()
    check(old)
    assert old.read_bytes() == before and format_of(old) == 1
    with closing((bench := wb.load(old, autosave=True)).project.saver):
        bench.freeze("v2")
    assert format_of(old) == FORMAT
    check(old)


def test_only_what_its_cells_proved_stays_frozen(old):
    reading = read_versions(old)["v1"].model.reading
    row = reading.read(ONE_ROW).frame.iloc[0]
    assert (row["ordered"].month, row["amount"]) == (2, 1234)
    with pytest.raises(AmbiguityError, match="'paid'"):
        reading.read(Upload("new.csv", HEADER + b"02/03/2025;07-04-2025;1,5;300\n"))
