"""What an upload takes from earlier uploads of its name."""

import pandas as pd
import pytest

import workbench as wb
from workbench.state import open_projects
from workbench.state.opening import earlier_uploads
from workbench.tables import transactions

pytestmark = pytest.mark.filterwarnings("ignore:The last change")
ROWS = transactions(200, seed=4)


@pytest.fixture
def upload(tmp_path, monkeypatch):
    """Opens a frame as the app opens a dropped claims.csv, and leaves it open."""
    monkeypatch.setenv("WORKBENCH_HOME", str(tmp_path / "home"))

    def drop(frame, uploader):
        folder = tmp_path / str(pd.util.hash_pandas_object(frame).sum())
        folder.mkdir(exist_ok=True)
        frame.to_csv(folder / "claims.csv", index=False)
        options = {"uploaded": True, "uploader": uploader, "components": ["knn"]}
        job = open_projects.opening((folder / "claims.csv", options), uploader)
        return wb.Workbench(job.wait(), author=uploader)

    yield drop
    open_projects.close_all()


def worked_on(bench, **options):
    bench.labels.mark([int(ROWS["amount"].idxmin())], "anomaly")
    bench.ensemble.set_table(bench.table.with_options(ignore=["country"], **options))
    return bench


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("second", ["ann", "ben"])
@pytest.mark.parametrize("rows", [200, 199], ids=["same file", "changed file"])
def test_an_upload_has_all_its_rows_and_finds_its_labels(upload, restart, second, rows):
    first = worked_on(upload(ROWS, "ann"), where="amount > 30")
    if restart:
        open_projects.close_all()
    again = upload(ROWS.head(rows), second)
    assert len(again.table) == rows
    assert list(again.labels.frame.index) == [ROWS["amount"].idxmin()]
    assert again.table.roles["country"] == "ignored"
    assert len(wb.load(first.project.saver.path).table) == (ROWS["amount"] > 30).sum()


def test_a_later_filter_of_a_colleague_takes_no_rows(upload):
    ann, ben = upload(ROWS, "ann"), upload(ROWS, "ben")
    worked_on(ann, where="amount > 30")
    assert len(ben.table) == len(ROWS)


def test_an_unrelated_table_of_someone_else_takes_only_the_ignored_columns(upload):
    ann = worked_on(upload(ROWS, "ann"), roles={"channel": "id"}, missing=["web"])
    ann.rules.add("amount > 100", kind="large")
    ben = upload(transactions(150, seed=9), "ben")
    assert ben.table.options == {"roles": {"country": "ignored"}}
    assert not len(ben.rules) and not len(ben.project.now.labels)


def test_after_a_restart_an_upload_is_listed_and_is_joined_by_the_same_drop(upload):
    path = worked_on(upload(ROWS, "ann")).project.saver.path
    open_projects.close_all()
    path.with_name("damaged.workbench").write_text("not a project")
    assert earlier_uploads() == earlier_uploads("ann") == [path]
    assert earlier_uploads("ben") == []
    listed = open_projects.opening((path, {}), "a tab").wait()
    assert upload(ROWS, "ann").project is listed
