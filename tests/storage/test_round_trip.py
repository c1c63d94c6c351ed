import gc
import json
import pickle
import sqlite3
import weakref
from contextlib import closing
from datetime import date
from decimal import Decimal
from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import workbench as wb
from tests.storage.fixtures.make import HERE, facts
from workbench.detectors import Detector
from workbench.ensembles import EnsembleModel
from workbench.feedback import Correction, Learner
from workbench.model import ScoringWarning
from workbench.state import snapshot
from workbench.storage import FORMAT, ProjectFile
from workbench.storage.codec import decode, encode
from workbench.tables import transactions


def through_the_codec(plain):
    blobs = []
    text = encode(plain, lambda data: blobs.append(data) or str(len(blobs) - 1))
    return decode(text, lambda name: blobs[int(name)])


def test_plain_data_comes_back_as_it_was():
    plain = {"$": "array", "a": [None, True, 2**70, (1.5, "é"), {3: np.inf}], "b": {"$": "tuple"}}
    assert through_the_codec(plain) == plain
    array = through_the_codec({"x": np.asfortranarray(np.eye(3, 2, dtype="float32"))})["x"]
    assert (array.dtype, array.flags.f_contiguous, array.flags.writeable) == ("float32", True, True)
    for value in (object(), np.array([object()])):
        with pytest.raises(TypeError, match="not plain data"):
            through_the_codec({"x": value})


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(4, 10, 3, name="n"),
        pd.Index(["a", "b"]),
        pd.Index([1, "b"]),
        pd.Index([(1, 2), (3,)], tupleize_cols=False),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2)], names=["shop", None]),
        pd.to_datetime(["2024-03-01", "2024-07-01"]).tz_localize("Europe/Oslo"),
        pd.PeriodIndex(["2024-01", "2024-03"], freq="M"),
        pd.CategoricalIndex(["x", "y"]),
        pd.interval_range(0, 2),
    ],
)
def test_a_frame_keeps_its_types_and_index(index):
    columns = {
        "words": pd.array(["007", None], "str"),
        "long": pd.array([2**62 + 1, None], "Int64"),
        "small": np.array([1, np.nan], "float32"),
        "levels": pd.Categorical([True, None], [True, False], ordered=True),
        "mixed": np.array([Decimal("1.10"), date(2024, 3, 1)], object),
        "when": np.array(["2024-03-01", "NaT"], "datetime64[s]"),
        "wrapped": pd.array([1, None], "int8[pyarrow]"),
    }
    frame = pd.DataFrame(columns, index)
    assert_frame_equal(through_the_codec({"x": frame})["x"], frame, check_exact=True)


def test_a_pickle_in_a_file_is_never_run(tmp_path):
    class Touch:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.save(as_array := BytesIO(), np.array([Touch()]), allow_pickle=True)
    for data in (as_array.getvalue(), pickle.dumps(Touch())):
        with pytest.raises(ValueError, match="pickle"):
            decode('{"$": "array", "bytes": "0"}', lambda _, data=data: data)
    assert not (tmp_path / "ran").exists()


def test_a_file_cannot_name_a_class_to_import(claims, tmp_path):
    path = wb.Workbench(claims, components=["knn", "ECOD"]).save(tmp_path / "p.workbench")
    with closing(ProjectFile(path)) as file, file.writing():
        for name, text, _ in file._db.execute("SELECT * FROM parts").fetchall():
            file.put({name: decode(text.replace('"ECOD"', '"this.Zen"'), file._fetch)})
    with pytest.raises(wb.WorkbenchError, match=r"this\.Zen"):
        wb.load(path).score(transactions(50))


@pytest.mark.parametrize("format", range(1, FORMAT + 1))
def test_every_format_still_loads_and_scores_the_same(format):
    expected = json.loads((HERE / f"format-{format}.json").read_text())
    found = facts(wb.load(HERE / f"format-{format}.workbench"), HERE / f"format-{format}.new.csv")
    assert found.pop("scores") == pytest.approx(expected.pop("scores"), rel=1e-5, abs=1e-5)
    for version in ("current", "v1"):
        assert found[version].pop("score") == pytest.approx(
            expected[version].pop("score"), rel=1e-4, abs=1e-4
        )
        assert found[version].pop("percentile") == pytest.approx(
            expected[version].pop("percentile"), abs=1
        )
    assert found == expected


def test_loading_neither_fits_nor_takes_a_later_learners_word(bench, tmp_path, monkeypatch):
    bench.labels.mark(bench.suggest(4), "anomaly", "odd", note='it\'s "odd"')
    bench.labels.mark(bench.suggest(4), "normal")
    bench.rules.learn()
    bench.freeze("v1")
    new = bench.table.cells.head(200)
    expected = facts(bench, new)
    path = bench.save(tmp_path / "p.workbench")
    learn = Learner.learn
    monkeypatch.setattr(Detector, "fit", None)
    monkeypatch.setattr(Learner, "learn", lambda self, base, *rest: learn(self, 2 * base, *rest))
    monkeypatch.setattr(snapshot, "learn_weights", lambda scores, prior, *_: prior)
    loaded = wb.load(path)
    assert facts(loaded, new) == expected
    assert facts(wb.load(loaded.save(tmp_path / "again.workbench")), new) == expected
    assert_frame_equal(loaded.results(), bench.results(), check_exact=True)
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("SELECT count(*) FROM labels WHERE author = 'tester'").fetchone() == (8,)


def test_software_that_moves_the_scores_is_noticed(saved, claims, monkeypatch):
    bench, score = wb.load(saved), EnsembleModel.score
    monkeypatch.setattr(EnsembleModel, "score", lambda *given: score(*given) * 1.1)
    with pytest.warns(ScoringWarning, match="Scores differ"):
        bench.score(claims)
    monkeypatch.setattr(Correction, "apply", lambda self, space, scores, base: base + 1)
    with pytest.warns(ScoringWarning, match="Scores differ"):
        wb.load(saved)


def test_a_pyod_component_scores_the_same_after_loading(claims, rows, tmp_path):
    from pyod.models.loda import LODA

    bench = wb.Workbench(claims, components=["knn", "ECOD", LODA(n_random_cuts=10)])
    loaded = wb.load(bench.save(tmp_path / "p.workbench"))
    assert loaded.scores.equals(bench.scores)
    assert_frame_equal(loaded.score(rows.head(20)), bench.score(rows.head(20)))


def test_saving_replaces_its_own_file_but_nobody_elses_work(saved, claims):
    first, second = wb.load(saved), wb.load(saved)
    first.labels.remove([0])
    first.labels.mark([9], "normal")
    assert not first.project.saver.saved
    first.save()
    assert first.project.saver.saved
    with pytest.raises(wb.WorkbenchError, match="holds labels that would be lost"):
        second.save()
    with pytest.raises(wb.WorkbenchError, match="is no project"):
        second.save(claims)
    assert list(wb.load(saved).labels.frame.index) == [1, 2, 9]
    second.save(overwrite=True)
    assert list(wb.load(saved).labels.frame.index) == [0, 1, 2]
    assert sorted(path.name for path in saved.parent.iterdir()) == [claims.name, saved.name]


@pytest.mark.parametrize(
    "change",
    [
        lambda bench: bench.labels.remove([1]),
        lambda bench: bench.ranker.set_budget(9),
        lambda bench: bench.ensemble.remove("knn-1"),
        lambda bench: bench.ensemble.set_table(bench.table.with_options(ignore=["country"])),
    ],
)
def test_a_save_never_undoes_another(saved, change):
    first, second = wb.load(saved), wb.load(saved)
    change(first)
    before = first.save().read_bytes()
    second.labels.mark([9], "normal")
    with pytest.raises(wb.WorkbenchError, match="saved by someone else"):
        second.save()
    assert saved.read_bytes() == before
    assert 9 in wb.load(second.save(saved.with_name("mine.workbench"))).labels.frame.index


def test_a_dropped_project_is_freed_and_lets_go_of_its_file(saved):
    project = weakref.ref(wb.load(saved, autosave=True).project)
    gc.collect()
    assert project() is None
    wb.load(saved).save()
