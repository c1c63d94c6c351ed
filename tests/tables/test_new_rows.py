"""New rows are read and encoded as the fitted ones were."""

import json

import numpy as np
import pandas as pd
import pytest

from workbench.errors import WorkbenchError
from workbench.features import Encoder
from workbench.tables import Reading, Upload, read_table, transactions
from workbench.tables.files import decoding

HEADER = "ref;day;amount;shop\n"
FITTED = HEADER + "001;25/01/2024;1,5;Web\n002;26/01/2024;-200;Web\n003;27/01/2024;7;Mall\n"


def upload(text):
    return Upload("new.csv", text.encode())


@pytest.fixture(scope="module")
def reading():
    fitted = read_table(upload(FITTED), missing=[-200]).reading
    return Reading.deserialise(json.loads(json.dumps(fitted.serialise())))


@pytest.fixture(scope="module")
def demo():
    return read_table(transactions(1500))


def test_one_row_follows_the_fitted_spellings(reading):
    rows = reading.read(upload("SHOP;extra;Amount;day\n web;x;1.234;01/02/2024\n"))
    assert rows.frame.iloc[0].to_dict() == {
        "day": pd.Timestamp("2024-02-01"),
        "amount": 1234,
        "shop": "Web",
    }
    assert list(rows.cells) == ["SHOP", "extra", "Amount", "day"]
    assert reading.read(upload(HEADER + "9;2024-02-01;-200;Web\n")).frame["amount"].isna().all()
    assert len(reading.read(upload(HEADER)).frame) == 0


def test_a_stored_number_is_not_respelled(reading):
    frame = pd.DataFrame({"day": pd.to_datetime(["2024-02-01"]), "amount": 1.234, "shop": "Web"})
    assert reading.read(frame).frame["amount"].tolist() == [1.234]


def test_a_missing_column_is_named(reading):
    with pytest.raises(WorkbenchError, match="'day' and 'shop'"):
        reading.read(pd.DataFrame({"amount": [1]}))


def test_rows_without_names_are_matched_by_position():
    values = np.random.default_rng(0).normal(size=(9, 2))
    named = read_table(pd.DataFrame(values, columns=["a", "b"]).assign(id=range(9))).reading
    assert named.read(values).frame["b"].tolist() == values[:, 1].tolist()
    assert read_table(values).reading.read(upload("3,1\n")).frame.to_numpy().tolist() == [[3, 1]]
    for fitted in (named, read_table(values).reading):
        with pytest.raises(WorkbenchError, match="4 columns"):
            fitted.read(np.ones((2, 4)))


@pytest.mark.parametrize("name", ["new.csv", "new.parquet", "new.jsonl"])
def test_chunks_add_up_to_the_whole_file(demo, tmp_path, monkeypatch, name):
    monkeypatch.setattr(decoding, "BLOCK", 20_000)
    new, path = transactions(700, seed=1).astype({"amount": "str"}), tmp_path / name
    new.loc[[5, 650], "amount"] = "oops"
    {
        "csv": lambda: new.to_csv(path, index=False),
        "parquet": lambda: new.to_parquet(path),
        "jsonl": lambda: new.to_json(path, orient="records", lines=True, date_format="iso"),
    }[name[4:]]()
    chunks = list(demo.reading.chunks(path, 300))
    assert [chunk.frame.index[0] for chunk in chunks] == [0, 300, 600]
    encode = Encoder.fit(demo).transform
    np.testing.assert_array_equal(
        np.vstack([encode(chunk.frame).values for chunk in chunks]),
        encode(demo.reading.read(new).frame).values,
    )
    (note,) = (note for chunk in chunks for note in chunk.notes)
    assert "2 cells" in note and "'oops' in row 5" in note


def test_chunks_do_not_read_ahead(demo, tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK", 20_000)
    path = tmp_path / "new.csv"
    path.write_text(transactions(3000).to_csv(index=False) + "1," * 20 + "\n")
    chunks = demo.reading.chunks(path, 100)
    assert len(next(chunks).frame) == 100
    with pytest.raises(WorkbenchError, match="Line 3,002"):
        list(chunks)


def test_like_makes_a_table_without_inferring(demo):
    new = transactions(1, seed=1).drop(columns="fraud").assign(note="x")
    table = demo.like(new)
    assert table.scored_columns == demo.scored_columns
    assert (table.roles["note"], table.truth) == ("ignored", None)
    assert type(table).deserialise(table.serialise()).frame.equals(table.frame)


def test_rarity_by_hand():
    frame = pd.DataFrame({"x": np.linspace(0, 1, 100), "c": ["a"] * 90 + ["b"] * 9 + [None]})
    encoder = Encoder.fit(read_table(frame))
    values, codes = encoder.transform(pd.DataFrame({"x": np.nan, "c": ["a", "b", None, "new"]}))
    assert codes[:, 0].tolist() == [0, 1, 2, -1]
    np.testing.assert_allclose(values[:, 0], 0.5)
    np.testing.assert_allclose(values[:, 1], np.sqrt(2 * np.log(90 / np.array([90, 9, 1, 0.5]))))


def test_many_categories_do_not_drown_the_numbers():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.choice(list("aaaaaabbc"), (300, 20))).assign(
        x=random.normal(size=300)
    )
    table = read_table(frame)
    assert Encoder.fit(table).transform(table.frame).values[:, :20].var(axis=0).sum() < 1.001


def test_a_later_month_stays_among_the_fitted_dates(demo):
    encoder = Encoder.deserialise(Encoder.fit(demo).serialise())
    cycles = [feature.name for feature in encoder.features if feature.kind == "cycle"]
    assert len(cycles) == 4 and not any("year" in name for name in cycles)
    later = demo.frame.assign(time=demo.frame["time"] + pd.Timedelta(weeks=4))
    np.testing.assert_array_equal(
        encoder.transform(later).values, encoder.transform(demo.frame).values
    )
    assert {feature.column for feature in encoder.features} == set(demo.scored_columns)
