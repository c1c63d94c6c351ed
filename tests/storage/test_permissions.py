"""A project holds its whole table, so nobody may read it who cannot read the table."""

import os

import pytest

import workbench as wb

pytestmark = pytest.mark.skipif(os.name != "posix", reason="file modes are POSIX's")
OTHER_GROUP = 4242


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return path.stat().st_mode & 0o777


def fit(source, **options):
    return wb.Workbench(source, components=["knn"], **options)


@pytest.mark.parametrize("table", [0o600, 0o640, 0o644])
def test_every_way_of_saving_follows_the_table(served, claims, table):
    claims.chmod(table)
    (wide := claims.with_name("there-before")).touch(0o644)
    paths = [
        served(claims, components=["knn"]).project.saver.path,
        fit(claims).save(wide),
        fit(wb.read_table(claims)).save(claims.with_name("of-a-table")),
        fit(claims, sample=100).save(claims.with_name("of-a-sample")),
    ]
    loaded = wb.load(wide)
    claims.unlink()
    paths.append(loaded.save(claims.with_name("copy")))
    assert [mode(path) for path in paths] == [table] * 5


def test_a_project_that_is_written_again_stays_private(served, saved, claims):
    claims.chmod(0o600)
    bench = served(claims)
    assert mode(saved) == 0o600
    saved.unlink()
    claims.unlink()
    bench.labels.mark([7], "normal")
    assert mode(saved) == 0o600


def test_a_served_project_follows_a_table_that_is_made_private(served, saved, claims):
    bench = served(claims)
    claims.chmod(0o600)
    bench.labels.mark([7], "normal")
    bench.project.saver.close()
    assert mode(saved) == 0o600


def test_every_file_of_a_folder_counts(rows, tmp_path):
    (parts := tmp_path / "parts").mkdir()
    rows.to_parquet(parts / "a.pq")
    (parts / "a.pq").chmod(0o600)
    assert mode(fit(parts).save(tmp_path / "p.workbench")) == 0o600


def test_a_private_folder_counts(claims):
    (vault := claims.with_name("vault")).mkdir(0o700)
    bench = fit(claims.rename(vault / claims.name))
    assert mode(bench.save(vault / "inside")) == 0o644
    assert mode(bench.save(claims.with_name("outside"))) == 0o600


@pytest.mark.parametrize("member", [True, False])
def test_the_group_is_the_tables_or_gets_nothing(claims, monkeypatch, member):
    try:
        os.chown(claims, -1, OTHER_GROUP)
    except PermissionError:
        pytest.skip("only root can give a file to any group")

    def refuse(*_):
        raise PermissionError

    if not member:
        monkeypatch.setattr(os, "chown", refuse)
    claims.chmod(0o640)
    path = fit(claims).save(claims.with_name("p.workbench"))
    assert (mode(path), path.stat().st_gid == OTHER_GROUP) == (0o640 if member else 0o600, member)


def test_not_even_overwrite_replaces_the_table(claims):
    before = claims.read_bytes()
    with pytest.raises(wb.WorkbenchError, match="also an input"):
        fit(claims).save(claims, overwrite=True)
    assert claims.read_bytes() == before
