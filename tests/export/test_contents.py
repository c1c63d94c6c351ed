"""What goes into the file, read back without a browser."""

import gzip
import io
import json
import re
from base64 import b64decode

import numpy as np
import pandas as pd
import pytest

import workbench as wb
from tests.context.tables import fitted, purchases


def export(bench, **options):
    """The summary, the page, and the text of its data."""
    buffer = io.BytesIO()
    told = bench.export(buffer, **options)
    page = buffer.getvalue().decode()
    return told, page, data_in(page)


def data_in(page):
    packed = re.search(r'id="data" type="text/plain">([^<]*)', page)[1]
    return gzip.decompress(b64decode(packed)).decode()


def patients(diagnoses, **options):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 2)), columns=["age", "dose"])
    frame["illness"] = np.resize(diagnoses, 60)
    return wb.Workbench(frame, components=["knn", "lof"], progress=False, **options)


def test_nothing_in_the_file_depends_on_an_ignored_column():
    one, other = (
        export(patients(words, ignore=["illness"])) for words in (["flu", "gout"], ["measles"])
    )
    assert "illness" not in one[1] + one[2]
    assert {**json.loads(one[2]), "figures": 0} == {**json.loads(other[2]), "figures": 0}
    assert str(one[0]).endswith("the columns age, dose. Left out: illness.")


def test_labels_come_back_although_a_column_was_left_out():
    bench = patients(["flu", "gout"], ignore=["illness"])
    key = json.loads(export(bench)[2])["keys"][7]
    bench.labels.load(pd.DataFrame({"row_key": [key], "label": ["anomaly"]}))
    assert bench.labels.frame.index.tolist() == [7]


def test_a_rule_on_a_column_that_was_ignored_later_stays_out():
    bench = patients(["flu", "gout"])
    bench.rules.add([("illness", "in", ("gout",))], "odd")
    assert "gout" in export(bench)[2]
    bench.ensemble.set_table(bench.table.with_options(ignore=["illness"]))
    told, _, data = export(bench)
    assert (told.rules, "gout" in data) == (0, False)


def test_a_large_table_keeps_its_top_and_labelled_rows_and_says_so(bench):
    calm = bench.scores.nsmallest(3).index
    bench.labels.mark(calm, "normal")
    told, _, data = export(bench, max_rows=500)
    names = set(map(int, json.loads(data)["names"]["texts"][1:]))
    assert len(names) == 500
    assert names >= {*calm, *bench.scores.nlargest(100).index}
    assert len(names - set(bench.scores.nlargest(1500).index)) > 100
    assert "500 of 5,000 rows (top, labelled and a sample), 3 labels" in str(told)


def test_a_mistaken_target_is_refused_and_left_alone(bench, tmp_path):
    table = tmp_path / "claims.csv"
    table.write_text("a,b")
    for target, options, cause in [
        (table, {}, "is not a web page"),
        (tmp_path / "nowhere" / "a.html", {}, "no folder"),
        (tmp_path / "a.html", {"max_rows": 0}, "max_rows"),
    ]:
        with pytest.raises(wb.WorkbenchError, match=cause):
            bench.export(target, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a,b"]


@pytest.mark.parametrize("private", ["when", "buyer_id", "spent"])
def test_a_column_that_is_ignored_later_leaves_nothing_derived_from_it(private):
    named = {"time": "when", "entities": ["buyer_id", "shop_id"], "derived": {"twice": "2 * spent"}}
    frame = purchases(600).assign(items=np.arange(600) % 7)
    shuffled = frame.assign(**{private: frame[private].to_numpy()[::-1]})
    files = []
    for each in (frame, shuffled):
        bench = fitted(each, **named)
        bench.rules.add([(next(x for x in bench.context if "since same" in x), "<", 9)], "again")
        bench.ensemble.set_table(bench.table.with_options(ignore=private))
        told, _, data = export(bench)
        files.append({**json.loads(data), "figures": 0})
    assert files[0] == files[1]
    assert told.ignored == (private,)
    assert "(usual)" not in data
    assert "(detail)" not in data
