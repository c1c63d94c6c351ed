import io

import numpy as np
import pandas as pd

from workbench.tables import Upload, read_table, transactions

FRAME = transactions(300).assign(ratio=np.random.default_rng(0).random(300), flag=True)
KEYS = read_table(FRAME).keys


def mix(value):
    value %= 2**64
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    value = (value ^ value >> 27) * 0x94D049BB133111EB % 2**64
    return value ^ value >> 31


def test_keys_are_pinned():
    """Saved labels hang on these values. A change here orphans them."""
    golden = 0x9E3779B97F4A7C15

    def text(string):
        return sum(mix(place * 256 + byte + golden) for place, byte in enumerate(string.encode()))

    one_and_a_half = mix(0x3FF8000000000000 + golden)
    row = mix(one_and_a_half ^ text("x") % 2**64) + mix((text("né") ^ text("c")) % 2**64)
    keys = read_table(pd.DataFrame({"x": [1.5, 1.5, 2], "c": ["né", "né", "b"]})).keys
    assert keys[:2].tolist() == [mix(row), mix(row + golden)]

    text = (
        "n,code,long,when,flag,gap\n0.1,007,12345678901234567891,2024-02-29,TRUE,NA\n2,1,2,x,,3\n"
    )
    assert read_table(Upload("a.csv", text.encode())).keys.tolist() == [
        15751181238655444632,
        15983777425200047671,
    ]


def test_keys_follow_rows_through_sorting_filtering_and_options():
    order = np.random.default_rng(1).permutation(300)[:200]
    shuffled = FRAME.iloc[order, ::-1].reset_index(drop=True)
    np.testing.assert_array_equal(read_table(shuffled).keys, KEYS[order])
    table = read_table(FRAME, ignore="amount", missing=[0], where="channel == 'chip'")
    np.testing.assert_array_equal(table.keys, KEYS[FRAME["channel"] == "chip"])


def test_keys_survive_appended_rows_that_change_a_dtype():
    extra = FRAME.iloc[:3].astype(object)
    extra.iloc[:, 2:] = [[None] * 14, [0.5] * 14, ["oops"] * 14]
    for last in (1, 2, 3):
        grown = pd.concat([FRAME, extra.iloc[:last]], ignore_index=True).infer_objects()
        np.testing.assert_array_equal(read_table(grown).keys[:300], KEYS)


def test_keys_survive_saving_in_another_format():
    text = FRAME.to_csv(index=False)
    resaved = pd.read_csv(io.StringIO(text)).to_csv(index=False, sep="\t")
    FRAME.to_excel(book := io.BytesIO(), index=False)
    files = {"a.csv": text.encode(), "a.tsv": resaved.encode(), "a.xlsx": book.getvalue()}
    for name, content in (files | {"a.parquet": FRAME.to_parquet()}).items():
        np.testing.assert_array_equal(read_table(Upload(name, content)).keys, KEYS, name)


def test_different_rows_have_different_keys():
    pairs = [(1, 2), (2, 1), (1, None), (None, 1), (0, 0), (None, None), ("ab", 1), ("ba", 1)]
    pairs += [(2**62, 1), (2**62 + 1, 1), ("01", 2), (1.7e9 + 1e-3, 1), (1.7e9, 1), (1 + 1e-9, 2)]
    frame = pd.DataFrame(pairs, dtype=object).assign(x=0)
    anchor = pd.DataFrame([[0, 0, 1]], columns=frame.columns)
    alone = [
        read_table(pd.concat([frame.iloc[[at]], anchor], ignore_index=True)).keys[0]
        for at in range(len(pairs))
    ]
    assert len(set(alone)) == len(pairs)


def test_public_keys_say_nothing_of_ignored_columns():
    tables = [read_table(FRAME.assign(secret=value), ignore="secret") for value in "ab"]
    np.testing.assert_array_equal(*(table.public_keys for table in tables))
    assert not np.intersect1d(*(table.keys for table in tables)).size
