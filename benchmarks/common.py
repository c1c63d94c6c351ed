"""Tables to measure on, a stopwatch, and Markdown output."""

import os
import statistics
import sys
import time
from pathlib import Path

import numpy as np

DATA = Path(os.environ.get("WORKBENCH_DATA", Path(__file__).parents[2] / "shared" / "data"))


def data_file(name):
    path = DATA / name
    if not path.exists():
        sys.exit(f"{path} is missing. Set WORKBENCH_DATA as docs/benchmarks.md describes.")
    return path


def labelled(name, rows=None):
    """An ADBench set as (X, y): all of it, or a seeded sample without its constant columns."""
    with np.load(data_file(f"labelled/{name}.npz")) as arrays:
        values, truth = arrays["X"].astype(float), arrays["y"].astype(bool)
    if rows is None:
        return values, truth
    kept = np.random.default_rng(0).permutation(len(values))[:rows]
    values, truth = values[kept], truth[kept]
    return values[:, np.ptp(values, axis=0) > 0], truth


def quality_sets(min_rows=0, min_anomalies=5):
    """(name, X, y) for each set of at most 300 columns, sampled to 5,000 rows."""
    for path in sorted(data_file("labelled").glob("*.npz")):
        values, truth = labelled(path.stem, 5000)
        if values.shape[1] <= 300 and len(values) >= min_rows and truth.sum() >= min_anomalies:
            yield path.stem, values, truth


def seconds(job, repeats=3):
    """The median wall time of `job()`. Warm it up first."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def duration(seconds):
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def print_table(header, rows):
    """Print each row as it arrives, so that `rows` can be a generator of slow measurements."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def speed_row(what, ours, peer_name, peer, target):
    """A row under SPEED_HEADER; `target` is the ratio to reach."""
    ratio = peer / ours
    verdict = f"{target:g}x, {'met' if ratio >= target else '**missed**'}"
    return what, duration(ours), peer_name, duration(peer), f"{ratio:.1f}x", verdict


SPEED_HEADER = ("What", "Ours", "Peer", "Peer's time", "Ratio", "Target")
