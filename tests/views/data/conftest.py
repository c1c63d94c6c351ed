import pytest

from workbench.state import open_projects


@pytest.fixture(autouse=True)
def closed_projects():
    yield
    open_projects.close_all()
