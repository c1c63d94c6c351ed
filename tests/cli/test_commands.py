import io
import json
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pandas as pd
import pytest

import workbench as wb
from tests.export.test_contents import data_in
from workbench.cli import main, table_arguments
from workbench.cli.arguments import build_parser
from workbench.model.frozen import RESULTS
from workbench.tables import transactions

COMMANDS = ("serve", "inspect", "detect", "score", "freeze", "rules", "export", "simulate")
QUICK = "--components knn,iforest"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("files")
    for seed, month in enumerate(("march", "april")):
        transactions(400, seed).assign(ref="007").to_csv(path / f"{month}.csv", index=False)
    return path


@pytest.fixture(scope="module")
def taught(folder):
    bench = wb.Workbench(folder / "march.csv", components=["knn", "iforest"])
    bench.labels.mark(bench.scores.nlargest(4).index, "anomaly", "odd")
    bench.rules.learn()
    bench.save(folder / "p.workbench")
    return bench


@pytest.fixture
def run(folder, taught, tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds march.csv, april.csv and the project p.workbench."""
    monkeypatch.chdir(shutil.copytree(folder, tmp_path, dirs_exist_ok=True))

    def run(command, status=0):
        capsys.readouterr()
        assert main(shlex.split(command)) == status
        return capsys.readouterr()

    return run


def modules_loaded_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "workbench", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_each_command_imports_only_what_it_needs(run):
    assert not {"numpy", "pandas", "numba", "param"} & modules_loaded_by("--help")
    assert not {"numba", "param", "scipy"} & modules_loaded_by("inspect", "march.csv")
    loaded = modules_loaded_by("detect", "march.csv", "--save", "new.workbench")
    assert "numpy" in loaded
    assert not {"panel", "bokeh", "holoviews", "datashader", "sklearn", "dask"} & loaded


@pytest.mark.parametrize("command", COMMANDS)
def test_the_examples_in_the_help_are_valid(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    examples = capsys.readouterr().out.split("examples:\n")[1].splitlines()
    assert len(examples) >= 2
    for example in examples:
        words = shlex.split(example.split("|")[0].split(">")[0])
        assert build_parser().parse_args(words[1:]).command == command


def test_inspect(run):
    facts = json.loads(run("inspect march.csv --json --role country=ignored").out)
    assert (list(facts), facts["rows"]) == (["rows", "roles", "notes", "time", "derived"], 400)
    assert (facts["roles"]["amount"], facts["roles"]["country"]) == ("numeric", "ignored")
    assert "400 rows" in run("inspect march.csv").out


def test_a_column_name_cannot_steer_the_terminal(run):
    pd.DataFrame({"a\x1b[2J": [1.5, 2, 9]}).to_parquet("odd.parquet")
    assert "\x1b" not in run("inspect odd.parquet").out


def test_detect_writes_the_input_as_it_was_and_then_the_results(run):
    told = run(f"detect march.csv {QUICK} --save p.workbench --overwrite")
    source = pd.read_csv("march.csv", dtype=str)
    scored = pd.read_csv(io.StringIO(told.out), dtype=str)
    assert list(scored) == [*source, *RESULTS]
    assert scored[list(source)].equals(source)
    assert scored["score"].map(float).equals(wb.load("p.workbench").scores)
    assert "4 of 400 rows flagged" in told.err
    assert run("score p.workbench march.csv").out == told.out


def test_detect_fits_on_a_sample_and_scores_every_row(run):
    told = run(f"detect march.csv {QUICK} --sample 150 -o out.parquet --save new.workbench")
    fitted, scored = wb.load("new.workbench").scores, pd.read_parquet("out.parquet")
    assert (len(fitted), len(scored), told.out) == (150, 400, "")
    assert scored["score"][fitted.index].equals(fitted)
    assert (scored["amount"].dtype, scored["ref"][0]) == (float, "007")


def test_score_says_which_version_it_used(run):
    assert "'v1'" in run("freeze p.workbench v1").err
    first = run("score p.workbench april.csv")
    assert "the current model" in first.err
    later = wb.load("p.workbench")
    later.labels.mark(later.suggest(5), "normal")
    later.save()
    assert run("score p.workbench april.csv").out != first.out
    frozen = run("score p.workbench april.csv --version v1")
    assert frozen.out == first.out
    assert "Scored with version 'v1'" in frozen.err
    assert "(4 labels)" in run("freeze p.workbench").out


@pytest.mark.parametrize("command", ["score p.workbench march.csv", "detect p.workbench"])
def test_the_summary_counts_rows_that_only_a_rule_matches(run, command):
    bench = wb.load("p.workbench")
    bench.rules.add([("amount", ">", 80)], "large")
    bench.save()
    told = run(command)
    scored = pd.read_csv(io.StringIO(told.out))
    unflagged = (scored["rule"].notna() & ~scored["flag"]).sum()
    assert f"A rule matches {unflagged} more rows" in told.err


def test_a_file_with_no_rows_gives_only_a_header(run):
    pd.read_csv("april.csv").head(0).to_csv("empty.csv", index=False)
    assert run("score p.workbench empty.csv").out.endswith(",kind,rule,reason\n")


def test_score_tells_of_drift(run):
    pd.read_csv("april.csv").eval("amount = amount * 100").to_csv("pence.csv", index=False)
    assert "Drift: 'amount'" in run("score p.workbench pence.csv -o out.xlsx").err
    assert "Drift" not in run("score p.workbench april.csv").err


def test_rules_in_every_format(run, taught):
    for format in ("text", "pandas", "json"):
        printed = run(f"rules p.workbench --format {format}").out
        assert printed.strip() == getattr(taught.rules, f"to_{format}")().strip()
    with closing(sqlite3.connect(":memory:")) as db:
        pd.read_csv("march.csv").to_sql("march", db)
        kinds = db.execute(f"SELECT {run('rules p.workbench --format sql').out} FROM march")
        assert [kind for (kind,) in kinds] == taught.rules.predict().tolist()


def test_simulate_and_export(run, tmp_path):
    assert "10" in run(f"simulate march.csv --truth fraud --reviews 10 {QUICK}").out
    run("export p.workbench -o p.html")
    assert "odd" in (tmp_path / "p.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        ("dance", 2, "invalid choice"),
        ("detect", 2, "FILE"),
        ("detect march.csv --seed -1", 2, "whole number"),
        ("detect march.csv --role amount", 2, "COLUMN=ROLE"),
        ("detect nothing.csv", 1, "nothing.csv"),
        ("detect march.csv --ignore amont", 1, "'amount'"),
        ("detect march.csv --components magic", 1, "magic"),
        ("detect march.csv -o march.csv", 1, "also an input"),
        ("detect march.csv --save march.csv", 1, "also an input"),
        ("detect march.csv -o out.pdf", 1, ".parquet"),
        ("detect march.csv -o nowhere/out.csv", 1, "no folder"),
        (f"detect march.csv {QUICK} --save p.workbench", 1, "would be lost"),
        ("score march.csv april.csv", 1, "not a project"),
        ("score gone.workbench april.csv", 1, "no project file"),
        ("score p.workbench glass", 1, "'amount'"),
        ("score p.workbench april.csv -o april.csv", 1, "also an input"),
        ("score p.workbench april.csv --version v9", 1, "'v9'"),
        ("score p.workbench april.csv --scheduler tcp://127.0.0.1:0", 1, "Parquet"),
        ("export p.workbench -o p.workbench", 1, "also an input"),
        ("export p.workbench -o p.html --ignore amount", 1, "leave out: ignore"),
        ("simulate march.csv --ignore fraud", 1, "truth"),
    ],
)
def test_a_mistake_is_one_line_and_changes_no_file(run, tmp_path, command, status, cause):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    out, err = run(command, status)
    assert (out, len(err.splitlines())) == ("", 1)
    assert cause in err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "command",
    [
        "score p.workbench april.csv -o march.csv",
        "detect p.workbench -o march.csv",
        "score away/p.workbench april.csv -o march.csv",
    ],
)
def test_results_never_replace_the_fitted_table(run, tmp_path, command):
    """The files were moved here after the fit, and the last project is not beside its table."""
    (tmp_path / "away").mkdir()
    wb.Workbench("march.csv", components=["knn"]).save("away/p.workbench")
    before = (tmp_path / "march.csv").read_bytes()
    run(command, 1)
    assert (tmp_path / "march.csv").read_bytes() == before


@pytest.mark.parametrize("name", ["april.csv.workbench", "mine.workbench"])
def test_export_heeds_the_project_beside_the_table(run, tmp_path, name):
    rows = transactions(400, 1).assign(ssn=[f"S-{row:05}" for row in range(400)], iban="X")
    rows.to_csv("april.csv", index=False)
    run(f"detect april.csv --ignore ssn --ignore iban {QUICK} --save {name} -o out.csv")
    (tmp_path / "latest.csv").symlink_to("april.csv")
    renamed = rows.rename(columns={"ssn": "number"})
    for export, header in ((rows, True), (renamed.drop(columns="iban"), True), (rows, False)):
        export.to_csv("april.csv", index=False, header=header)
        run(f"export {'latest' if export is rows else 'april'}.csv -o app.html")
        data = data_in((tmp_path / "app.html").read_text("utf-8"))
        assert "groceries" in data and "S-00007" not in data


def test_an_open_day_order_is_one_line_with_its_flags(run, tmp_path, capsys):
    (tmp_path / "rent.csv").write_text("day,n\n" + "01/02/24,1\n01/03/24,5\n" * 9)
    assert main(["detect", "rent.csv"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    for flag, day in (
        ("dayfirst", "2024-02-01"),
        ("monthfirst", "2024-01-02"),
        ("yearfirst", "2001-02-24"),
    ):
        assert f"(--{flag})" in line
        run(f"detect rent.csv --{flag} {QUICK} --save rent.workbench -o out.csv")
        assert wb.load("rent.workbench").table.frame["day"][0] == pd.Timestamp(day)


def test_the_arguments_of_panel_serve():
    assert table_arguments([], "glass") == ("glass", {})
    words = shlex.split("a.csv --ignore x --ignore y --missing -200 --monthfirst --role a=b=id")
    options = {"ignore": ["x", "y"], "missing": ["-200"], "dayfirst": False, "roles": {"a=b": "id"}}
    assert table_arguments(words) == ("a.csv", options)
