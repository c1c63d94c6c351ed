"""The whole ensemble beside the same components in PyOD, and how it grows with the table."""

import resource
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd

import workbench as wb
from benchmarks.common import SPEED_HEADER, duration, labelled, print_table, seconds, speed_row
from workbench.compute import thread_count

ROWS = 10_000
NEW_ROWS = 2_000
PATIENCE = 20
"""Seconds after which no more of the peer's components are started. Its time is then a floor."""


def fit(frame):
    bench = wb.Workbench(frame, progress=False)
    assert len(bench.scores) == len(frame)
    return bench


def pyod_components():
    from pyod.models import abod, iforest, knn, lof, mcd, ocsvm

    return [
        detector
        for seed in (0, 1)
        for detector in (
            abod.ABOD(n_neighbors=10),
            ocsvm.OCSVM(),
            mcd.MCD(random_state=seed),
            iforest.IForest(random_state=seed),
            lof.LOF(n_neighbors=20),
            knn.KNN(n_neighbors=20),
        )
    ]


def pyod_fit(values):
    """Its wall time, with a component on each core, and the components that it got to."""
    components, start = pyod_components(), time.perf_counter()

    def fit_one(detector):
        return detector.fit(values) if time.perf_counter() - start < PATIENCE else None

    with ThreadPoolExecutor(thread_count()) as pool:
        fitted = [detector for detector in pool.map(fit_one, components) if detector is not None]
    return time.perf_counter() - start, fitted


def pyod_score(fitted, values):
    with ThreadPoolExecutor(thread_count()) as pool:
        list(pool.map(lambda detector: detector.decision_function(values), fitted))


def against_pyod(name):
    values = labelled(name, ROWS + NEW_ROWS)[0]
    known, new = values[:ROWS], values[-NEW_ROWS:] * 1.001
    frame, model = pd.DataFrame(known), fit(pd.DataFrame(known)).ensemble.fit.model
    centre, spread = values.mean(axis=0), values.std(axis=0)
    peer, fitted = pyod_fit((known - centre) / spread)
    peer_name = f"PyOD, {len(fitted)} of the 12"
    what = f"Fit and score `{name}`, {len(known):,} x {known.shape[1]}"
    yield speed_row(what, seconds(lambda: fit(frame)), peer_name, peer, 20)
    rows = pd.DataFrame(new).rename(columns=str)
    ours = seconds(lambda: model.score(model.space(rows)))
    peer = seconds(lambda: pyod_score(fitted, (new - centre) / spread), repeats=1)
    yield speed_row(f"Score {NEW_ROWS:,} new rows of `{name}`", ours, peer_name, peer, 10)


def growth():
    """Run in a process of its own, so that the peak memory is the ensemble's."""
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(1_000_000, 10)))
    fit(frame[:10_000])
    small, large = seconds(lambda: fit(frame[:100_000])), seconds(lambda: fit(frame), repeats=1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return small, large, peak / (1e9 if sys.platform == "darwin" else 1e6)


def awkward_tables():
    random = np.random.default_rng(0)
    levels = random.geometric(0.4, (100_000, 30)).clip(1, 12)
    yield "`InternetAds`", pd.DataFrame(labelled("InternetAds")[0])
    yield "`donors`, mostly copies", pd.DataFrame(labelled("donors")[0])
    yield "Random numbers", pd.DataFrame(random.normal(size=(5_000, 600)))
    yield "Categories", pd.DataFrame(levels).astype("category")


def awkward_row(name, frame):
    start = time.perf_counter()
    bench = fit(frame)
    fitting = time.perf_counter() - start
    bench.explain(0)
    explaining = seconds(lambda: bench.explain(1))
    return name, "{:,} x {:,}".format(*frame.shape), duration(fitting), duration(explaining)


def main():
    warnings.simplefilter("ignore")  # PyOD's, on copies and singular covariances
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        small, large, gigabytes = process.submit(growth).result()
    met = "met" if large <= 12 * small and gigabytes < 2 else "**missed**"
    figures = duration(small), duration(large), f"{large / small:.1f}x", f"{gigabytes:.2f} GB"
    header = ("100,000 x 10", "1,000,000 x 10", "Ratio", "Peak memory", "Target")
    print_table(header, [(*figures, f"12x and 2 GB at most, {met}")])

    tables = ("cover", "campaign", "mnist", "http")
    print_table(SPEED_HEADER, (row for name in tables for row in against_pyod(name)))
    header = ("Table", "Size", "Fit and score", "Explain a row")
    print_table(header, (awkward_row(*table) for table in awkward_tables()))


if __name__ == "__main__":
    main()
