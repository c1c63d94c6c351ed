"""On a real cluster of worker processes, on loopback."""

import os
import signal

import dask
import dask.dataframe as dd
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal

import workbench as wb
from workbench.cli import main
from workbench.model import Report, cluster
from workbench.state.project import Project
from workbench.state.snapshot import Snapshot
from workbench.tables import transactions


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    scheduler = {"dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, scheduler_kwargs=scheduler, **options
        ) as local,
        Client(local, set_as_default=False) as connected,
    ):
        yield connected


@pytest.fixture(scope="module")
def taught(demo_fit):
    bench = wb.Workbench(Project(Snapshot(demo_fit)))
    bench.labels.mark(bench.suggest(5), "anomaly", "fraud")
    bench.rules.learn()
    return bench


@pytest.fixture(scope="module")
def parts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    rows = transactions(2400, seed=2).assign(month=[3, 4] * 1200)
    dd.from_pandas(rows, 6).to_parquet(
        folder, partition_on="month", compute_kwargs={"scheduler": "sync"}
    )
    return folder


def test_a_dask_frame_is_scored_lazily_as_it_is_locally(taught, client):
    rows = transactions(900, seed=2).assign(batch=7).set_axis([0, 1, 2] * 300)
    frame = dd.from_pandas(rows, 3, sort=False)
    untouched = taught.score(frame.map_partitions(lambda _: 1 / 0, meta=frame._meta))
    assert isinstance(untouched, dd.DataFrame)
    expected = taught.score(rows.reset_index(drop=True)).set_axis(rows.index)
    scored = taught.score(frame).compute(scheduler=client)
    assert_frame_equal(scored, expected, check_exact=True, check_dtype=False)
    with pytest.raises(wb.WorkbenchError, match="amount"):
        taught.score(frame.drop(columns="amount"))


def test_a_dask_frame_is_fitted_on_a_sample():
    rows = transactions(900, seed=2)
    with dask.config.set(scheduler="sync"):
        bench = wb.Workbench(dd.from_pandas(rows, 5), sample=300, components=["knn"])
    assert len(bench.scores) == 300
    assert bench.scores.index.min() < 30 < 870 < bench.scores.index.max()
    assert bench.score(rows)["score"][bench.scores.index].equals(bench.scores)


def test_the_command_gives_the_same_file_or_folder_as_it_does_locally(
    taught, client, parts, tmp_path, capsys
):
    command = ["score", str(taught.save(tmp_path / "p.workbench")), str(parts), "-o"]
    assert main([*command, str(tmp_path / "local.parquet")]) == 0
    local, told = pd.read_parquet(tmp_path / "local.parquet"), capsys.readouterr().err
    assert len(local) == 2400
    for name in ("one.parquet", "many"):
        assert main([*command, str(tmp_path / name), "--scheduler", client.scheduler.address]) == 0
        assert told.splitlines()[-2] in capsys.readouterr().err
        assert_frame_equal(
            pd.read_parquet(tmp_path / name), local, check_exact=True, check_dtype=False
        )
    assert main([*command, str(tmp_path / "many"), "--scheduler", client.scheduler.address]) == 1
    assert len(list((tmp_path / "many").iterdir())) == 12


def test_parts_that_differ_give_the_same_on_a_cluster(taught, client, tmp_path):
    (folder := tmp_path / "parts").mkdir()
    rows = transactions(240, seed=2)
    for number in range(12):
        part = rows[20 * number :][:20].assign(ref=number if number < 5 else f"0{number}")
        if number < 2:
            part = part.assign(amount=part["amount"].fillna(0).astype(int))
        if number > 9:
            part = part.rename(columns={"amount": "Amount"}).assign(late=number)
        part.to_parquet(folder / f"part.{number}.parquet")
    command = ["score", str(taught.save(tmp_path / "p.workbench")), str(folder), "-o"]
    assert main([*command, str(tmp_path / "local.parquet")]) == 0
    local = pd.read_parquet(tmp_path / "local.parquet")
    assert local["ref"][::20].tolist() == [*"01234", *(f"0{number}" for number in range(5, 12))]
    assert local["amount"][40:].equals(rows["amount"][40:])
    assert local["late"].dropna().tolist() == [10] * 20 + [11] * 20
    for name in ("one.parquet", "many"):
        assert main([*command, str(tmp_path / name), "--scheduler", client.scheduler.address]) == 0
        assert_frame_equal(
            pd.read_parquet(tmp_path / name), local, check_exact=True, check_dtype=False
        )


def test_killing_a_worker_changes_nothing(taught, client, parts):
    processes, killed = client.run(os.getpid), []

    def kill_a_worker_that_holds_the_model(share, step):
        if not killed:
            holders = next(x for key, x in client.who_has().items() if "unchanged" in key)
            killed.append(processes[holders[0]])
            os.kill(killed[0], signal.SIGKILL)

    report = Report(taught.project.version().model)
    batches = cluster.score_on_cluster(
        client.scheduler.address,
        parts,
        report,
        progress=kill_a_worker_that_holds_the_model,
    )
    scored = pd.concat(batches)
    assert killed[0] not in client.run(os.getpid, on_error="ignore").values()
    assert_frame_equal(scored, taught.score(parts, keep="all"), check_exact=True, check_dtype=False)
    assert report.tally.rows == 2400
