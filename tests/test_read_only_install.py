"""The workbench where it can write neither beside its own code nor in a home folder."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
import pytest

import workbench as wb

ROOT = Path(__file__).parents[1]
DRAW = """
import os, tempfile, workbench as wb
bench = wb.Workbench("glass.csv", components=["knn", "ECOD"], progress=False)
(drawn,) = bench.view().get_root().select({"name": "scatter-all"})
assert drawn.data["image"][0].any()
print(*(oct(each.stat().st_mode)[-3:] for each in os.scandir(tempfile.gettempdir())
        if each.name.startswith("workbench-numba-")))
"""
NO_ACCOUNT = """
import os, pwd
del os.environ["HOME"]
pwd.getpwuid = {}.__getitem__
"""

pytestmark = pytest.mark.skipif(os.name != "posix", reason="only there is the home taken from HOME")


@pytest.fixture
def python(tmp_path):
    """Runs Python on copies of the packages. Files block the caches, since modes spare root."""
    installed, work, temporary = (tmp_path / name for name in ("installed", "work", "temporary"))
    for name in ("workbench", "datashader"):
        skipped = shutil.ignore_patterns("__pycache__", "tests", "examples")
        shutil.copytree(Path(find_spec(name).origin).parent, installed / name, ignore=skipped)
    for module in installed.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    work.mkdir()
    temporary.mkdir()
    shutil.copy(ROOT / "data/glass.csv", work)

    def run(*arguments, **more):
        places = {"HOME": os.devnull, "PYTHONPATH": installed, "TMPDIR": temporary} | more
        command = [sys.executable, *arguments]
        done = subprocess.run(command, cwd=work, env=places, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert not list(temporary.iterdir())
        return done.stdout

    return run


def test_detect_gives_the_usual_scores(python, tmp_path):
    python("-m", "workbench", "detect", "glass.csv", "-o", "scores.csv")
    expected = wb.Workbench(ROOT / "data/glass.csv", progress=False).scores
    found = pd.read_csv(tmp_path / "work/scores.csv")["score"]
    assert sorted(found) == pytest.approx(sorted(expected), abs=1e-4)


def test_the_map_is_drawn_with_a_private_cache_that_is_removed(python):
    assert python("-c", DRAW).split() == ["700"]


def test_a_cache_folder_that_the_user_names_is_used(python, tmp_path):
    assert python("-c", DRAW, NUMBA_CACHE_DIR=tmp_path / "cache").split() == []
    cached = {path.parent.name.split("_")[0] for path in (tmp_path / "cache").rglob("*.nbi")}
    assert "detectors" in cached


def test_a_user_with_no_home_at_all_is_given_one_outside_the_working_directory(python):
    code = NO_ACCOUNT + "import workbench, bokeh; print(os.path.expanduser('~'))"
    assert Path(python("-c", code).strip()).is_absolute()
