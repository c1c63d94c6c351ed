import pytest

from workbench.api import Workbench
from workbench.state.opening import open_project
from workbench.tables import transactions


@pytest.fixture(scope="session")
def rows():
    return transactions(300, seed=4)


@pytest.fixture
def claims(rows, tmp_path):
    rows.to_csv(path := tmp_path / "claims.csv", index=False)
    return path


@pytest.fixture
def served(tmp_path_factory, monkeypatch):
    """Opens a source as the app does, after stopping whatever it opened before."""
    monkeypatch.setenv("WORKBENCH_HOME", str(tmp_path_factory.mktemp("home")))
    projects = []

    def serve(source, **options):
        while projects and "learnt" not in options:
            projects.pop().saver.close()
        projects.append(open_project(source, **options))
        return Workbench(projects[-1], author="ann")

    yield serve
    for project in projects:
        project.saver.close()


@pytest.fixture
def saved(served, claims):
    """The path of a project with three labels, which nobody has open."""
    bench = served(claims, components=["knn", "iforest"])
    bench.labels.mark([0, 1, 2], "anomaly")
    bench.project.saver.close()
    return bench.project.saver.path
