"""Reading a clean CSV against pandas, and how reading grows with the table."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.common import SPEED_HEADER, duration, print_table, seconds, speed_row
from workbench.features import Encoder
from workbench.tables import read_table, transactions
from workbench.tables.keys import row_keys

ROWS = 1_000_000


def numbers(rows):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 10)).round(4)).add_prefix("x")


def saved(frame, path):
    table = pa.Table.from_pandas(frame)
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))
    return path


def against_pandas(files):
    for name, (_, path) in files.items():
        ours, peer = (
            seconds(lambda path=path: read_table(path)),
            seconds(lambda path=path: pd.read_csv(path)),
        )
        yield speed_row(f"Read a CSV of 1M rows: {name}", ours, "pandas.read_csv", peer, 0.5)


def step_times(path):
    table = read_table(path)
    return {
        "read": seconds(lambda: read_table(path)),
        "row keys": seconds(lambda: row_keys(table.cells), 1),
        "encode": seconds(lambda: Encoder.fit(table).transform(table.frame), 1),
    }


def growth(files):
    for name, paths in files.items():
        small, large = map(step_times, paths)
        for step in small:
            ratio = f"{large[step] / small[step]:.1f}x"
            yield f"{name}: {step}", duration(small[step]), duration(large[step]), ratio


def main():
    with tempfile.TemporaryDirectory() as folder:
        files = {
            name: [
                saved(make(rows), Path(folder, f"{name}{rows}.csv")) for rows in (ROWS // 10, ROWS)
            ]
            for name, make in {"10 numbers": numbers, "transactions": transactions}.items()
        }
        for small, _ in files.values():
            read_table(small)
        print_table(SPEED_HEADER, against_pandas(files))
        print_table(("Step", "100k rows", "1M rows", "Growth"), growth(files))
    frame = numbers(10_000)
    time = duration(seconds(lambda: read_table(frame), 9))
    print_table(("What", "Ours"), [("Read a DataFrame of 10k x 10 numbers", time)])


if __name__ == "__main__":
    main()
