"""The detectors and the map beside their peers, and each kernel beside the library route.

python -m benchmarks.detectors [TABLE ...]

With no names: every detector on the four tables of the targets, and the map on `cover`. With names:
every peer on those tables, which takes about a minute each.
"""

import sys
import warnings

import numpy as np
from coniferest.isoforest import IsolationForest as Coniferest
from pykdtree.kdtree import KDTree as PyKDTree
from pyod.models import abod, lof, mcd, ocsvm
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist, pdist
from scipy.stats import kendalltau
from sklearn.manifold import smacof
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neighbors import NearestNeighbors

from benchmarks.common import SPEED_HEADER, duration, labelled, print_table, seconds, speed_row
from workbench.compute import thread_count
from workbench.detectors import ABOD, KNN, LOF, OCSVM, IsolationForest, RobustCovariance
from workbench.detectors.blocks import map_columns, multiply
from workbench.detectors.gaussian import gaussian_sums
from workbench.detectors.neighbours import NeighbourIndex
from workbench.ensembles.agreement import agreement
from workbench.ensembles.projection import mds, project

TABLES = ["cover", "http", "campaign", "mnist"]


def standardised(name, rows):
    values = labelled(name, rows)[0]
    return (values - values.mean(axis=0)) / values.std(axis=0)


def warm(job):
    job()
    return seconds(job)


def once(job):
    return seconds(job, repeats=1)


def best_search(reference, rows, k):
    """The name and time of the fastest library search. Those far behind in a trial drop out."""
    cores = thread_count()
    peers = {
        "scikit-learn": lambda x: NearestNeighbors(n_jobs=cores).fit(reference).kneighbors(x, k),
        "SciPy": lambda x: KDTree(reference).query(x, k, workers=cores),
    }
    if reference.shape[1] < 128:  # pykdtree's limit
        peers["pykdtree"] = lambda x: PyKDTree(reference).query(x, k)
    trial, estimates = rows[: len(rows) // 40], {}
    for name, peer in peers.items():
        build = once(lambda peer=peer: peer(rows[:1]))
        estimates[name] = build + 40 * max(0, once(lambda peer=peer: peer(trial)) - build)
    close = [name for name in peers if estimates[name] < 1.3 * min(estimates.values())]
    times = {name: once(lambda name=name: peers[name](rows)) for name in close}
    return min(times.items(), key=lambda item: item[1])


def neighbour_row(name):
    values = standardised(name, 100_000)
    ours = warm(lambda: KNN(n_neighbors=20).fit(values))
    what = f"20-neighbour scores, `{name}` {len(values):,} x {values.shape[1]}"
    return speed_row(
        what, ours, *best_search(values, values, 21), 2 if values.shape[1] <= 15 else 1
    )


def forest_row(name):
    values = labelled(name)[0]
    ours = warm(lambda: IsolationForest().fit(values))
    peer = warm(lambda: Coniferest(n_jobs=thread_count()).fit(values).score_samples(values))
    return speed_row(
        f"Isolation forest, `{name}` {len(values):,} rows", ours, "coniferest", peer, 2
    )


def pyod_rows(name):
    values = standardised(name, 10_000)
    for title, ours, peer in (
        ("ABOD", ABOD(n_neighbors=10), abod.ABOD(n_neighbors=10, n_jobs=thread_count())),
        ("Robust covariance", RobustCovariance(), mcd.MCD(random_state=0)),
        ("One-class SVM", OCSVM(), ocsvm.OCSVM()),
    ):
        if title == "ABOD":
            peer.fit(values[:50])  # it compiles
        times = warm(lambda d=ours: d.fit(values)), once(lambda d=peer: d.fit(values))
        yield speed_row(f"{title}, `{name}` {len(values):,} rows", times[0], "PyOD", times[1], 10)


def map_rows(name):
    """`mds` solves SMACOF's own problem. The map also pulls in far rows, which costs stress."""
    values = standardised(name, 2000)
    distances, single = cdist(values, values), values.astype(np.float32)
    found = []
    peer = once(lambda: found.append(smacof(distances, n_init=1, random_state=0)[0]))

    def stress(xy):
        return np.linalg.norm(pdist(xy) - pdist(values)) / np.linalg.norm(pdist(values))

    for title, job in (
        ("MDS", lambda: mds(distances)),
        ("The map", lambda: project(single, np.abs(single).max(axis=1))[1]),
    ):
        ours, theirs = stress(job()), stress(found[0])
        verdict = "within 10%" if ours <= 1.1 * theirs else "**over 10% more**"
        what = f"{title}, `{name}` 2,000 rows: stress {ours:.3f} against {theirs:.3f}, {verdict}"
        yield speed_row(what, seconds(job), "SMACOF", peer, 10)


def target_rows(names):
    yield from map(neighbour_row, names or [*TABLES, "donors", "InternetAds"])
    yield from map(forest_row, names or TABLES)
    for name in names or TABLES:
        yield from pyod_rows(name)
    for name in names or TABLES[:1]:
        yield from map_rows(name)


def kernel_rows():
    """The kernels that no row above covers, as the ensemble uses them."""
    rows = standardised("cover", 100_000)
    wide = standardised("campaign", 100_000)[:, :60].copy()
    reference, weights, matrix = rows[:1000], np.ones(250), np.tril(wide[:60])
    index = NeighbourIndex(reference)
    ours = warm(lambda: index.query(rows, 20))
    yield speed_row(
        "Brute force: 100,000 rows against 1,000", ours, *best_search(reference, rows, 21), 2
    )

    scores = np.asfortranarray(rows[:2000, :1] + np.random.default_rng(0).normal(size=(2000, 12)))
    our_lof, their_lof = LOF().fit(index), lof.LOF(n_jobs=thread_count()).fit(reference)
    for what, ours, name, peer in (
        (
            "LOF: 100,000 rows against 1,000",
            lambda: our_lof.decision_function(rows),
            "PyOD",
            lambda: their_lof.decision_function(rows),
        ),
        (
            "Gaussian sums: 100,000 rows, 250 centres",
            lambda: gaussian_sums(rows, reference[:250], weights, 0.1),
            "scikit-learn",
            lambda: rbf_kernel(rows, reference[:250], 0.1) @ weights,
        ),
        (
            "Product in a fixed order: 41,188 x 60 x 60",
            lambda: map_columns(lambda columns: multiply(matrix, columns).T, wide),
            "NumPy without BLAS",
            lambda: np.einsum("ij,kj->ik", wide, matrix),
        ),
        (
            "Agreement: 12 components, 2,000 rows",
            lambda: agreement(scores),
            "SciPy",
            lambda: [kendalltau(scores[:, a], scores[:, b]) for a in range(12) for b in range(a)],
        ),
    ):
        yield speed_row(what, warm(ours), name, warm(peer), 2)


def million_rows():
    random = np.random.default_rng(0)
    values = random.standard_normal((1_000_000, 10), np.float32)
    scores = (values[:, 0] + random.standard_normal((12, len(values)), np.float32)).T
    half = np.flatnonzero(values[:, 1] > 0)
    yield "The map of 10 columns", duration(once(lambda: project(values, scores[:, 0])))
    yield "Agreement of 12 components on half", duration(warm(lambda: agreement(scores, half)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peers warn of duplicates and singular matrices
    print_table(SPEED_HEADER, target_rows(sys.argv[1:]))
    if not sys.argv[1:]:
        print_table(SPEED_HEADER, kernel_rows())
        print_table(("A million rows", "Ours"), million_rows())
