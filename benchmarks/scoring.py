"""Scoring new rows, against the same components in PyOD.

With `--large`, the peak memory of `workbench score` on ten million generated rows.
"""

import argparse
import os
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import workbench as wb
from benchmarks.common import SPEED_HEADER, duration, labelled, print_table, seconds, speed_row
from workbench.compute import thread_count
from workbench.model import write_table
from workbench.tables import transactions

FITTED_ROWS, NEW_ROWS = 5_000, 10_000
LARGE_ROWS, BLOCK_ROWS = 10_000_000, 250_000


def twin(member):
    """PyOD's detector with this component's parameters."""
    from pyod.models import abod, iforest, knn, lof, mcd, ocsvm

    ours = member.detector
    kind, names = {
        "abod": (abod.ABOD, ["n_neighbors"]),
        "iforest": (iforest.IForest, ["n_estimators", "max_samples", "random_state"]),
        "knn": (knn.KNN, ["n_neighbors"]),
        "lof": (lof.LOF, ["n_neighbors"]),
        "ocsvm": (ocsvm.OCSVM, ["gamma", "nu"]),
        "rcov": (mcd.MCD, ["support_fraction", "random_state"]),
    }[member.component.detector]
    return kind(**{name: getattr(ours, name) for name in names})


def against_pyod(name):
    """PyOD's are fitted on as many rows as ours, get scaled arrays, and run one on each core."""
    frame = pd.DataFrame(labelled(name, FITTED_ROWS + NEW_ROWS)[0])
    old, new = frame.iloc[:FITTED_ROWS], frame.iloc[FITTED_ROWS:]
    bench = wb.Workbench(old, progress=False)
    fit = bench.ensemble.fit
    values = fit.model.space(bench.table.reading.read(new).frame).values
    peers = [
        (twin(x).fit(x.see(fit.space.values[: x.component.reference_rows])), x.see(values))
        for x in fit.model.members
    ]

    def pyod(rows):
        with ThreadPoolExecutor(thread_count()) as pool:
            list(pool.map(lambda peer: peer[0].decision_function(peer[1][:rows]), peers))

    bench.score(new)
    pyod(10)
    ours, theirs = seconds(lambda: bench.score(new)), seconds(lambda: pyod(len(new)), repeats=1)
    what = f"`bench.score`, {len(new):,} x {frame.shape[1]} of `{name}`"
    return speed_row(what, ours, "PyOD `decision_function`", theirs, 10)


def large(folder):
    bench = wb.Workbench("transactions", progress=False)
    for _ in range(6):
        rows = bench.suggest(10)
        bench.labels.load(pd.Series(np.where(bench.table.truth[rows], "anomaly", "normal"), rows))
    bench.rules.learn()
    project, source = bench.save(folder / "cards.workbench"), folder / "new.csv"
    seeds = range(1, 1 + LARGE_ROWS // BLOCK_ROWS)
    write_table((transactions(BLOCK_ROWS, seed) for seed in seeds), source)
    command = ["workbench", "score", project, source, "-o", folder / "scored.parquet"]
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", *command]) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("workbench score failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    size = source.stat().st_size / 1e9
    what = f"`workbench score`, {LARGE_ROWS:,} rows, {size:.1f} GB of CSV to Parquet"
    verdict = f"under 2 GB, {'met' if peak < 2 else '**missed**'}"
    return what, duration(time.perf_counter() - start), f"{peak:.2f} GB", verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="takes minutes, and 3 GB of disk")
    if parser.parse_args().large:
        with TemporaryDirectory() as folder:
            print_table(("What", "Time", "Peak memory", "Target"), [large(Path(folder))])
    else:
        warnings.simplefilter("ignore")  # PyOD warns of every singular covariance
        print_table(SPEED_HEADER, map(against_pyod, ("cover", "campaign", "mnist", "http")))


if __name__ == "__main__":
    main()
