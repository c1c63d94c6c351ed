"""What each command does.

Each imports what it needs when it runs, so that no batch job loads the display. Notes are told
last, so that a failure is a single line.
"""

import json
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.cli.arguments import FILE_OPTIONS, FITTING_OPTIONS, READING_OPTIONS, given
from workbench.cli.terminal import printable, progress, show, tell
from workbench.errors import WorkbenchError
from workbench.writing import check_writable

if TYPE_CHECKING:
    from workbench.api import Workbench
    from workbench.model import Report, Version


def serve(arguments: Namespace) -> None:
    from workbench import server

    options = given(arguments, *READING_OPTIONS, *FITTING_OPTIONS, "users", "oauth", "public_url")
    with suppress(KeyboardInterrupt):  # the usual way to stop a server
        server.serve(arguments.file, arguments.port, not arguments.no_browser, **options)


def inspect(arguments: Namespace) -> None:
    from workbench.context import Context
    from workbench.storage import is_project
    from workbench.tables import read_table

    if is_project(arguments.file):
        fit = _bench(arguments).ensemble.fit
        table, context = fit.table, fit.context
    else:
        table = read_table(arguments.file, **given(arguments, *READING_OPTIONS))
        context = Context.find(table)
    roles = table.reading.roles
    if arguments.json:
        derived = {x.name: {"family": x.family, "meaning": x.meaning} for x in context.columns}
        found = {"time": next(iter(context.time), None), "derived": derived}
        show(
            json.dumps({"rows": len(table), "roles": roles, "notes": table.notes} | found, indent=2)
        )
        return
    lines = [f"{table.name}: {len(table):,} rows, {len(roles):,} columns", ""]
    width = min(max(map(len, roles)), 40)
    for name, role in roles.items():
        gaps = table.frame[name].isna().sum()
        lines.append(f"  {name:{width}}  {role:11}  {f'{gaps:,} missing' if gaps else ''}".rstrip())
    if context.time:
        lines += ["", f"Time: {' and '.join(context.time)}"]
    if context.columns:
        lines += ["", "Derived columns:"]
        lines += [f"  {x.name} ({x.family}): {x.meaning}" for x in context.columns]
    show(*map(printable, [*lines, "", *table.notes] if table.notes else lines))


def detect(arguments: Namespace) -> None:
    from workbench.model import results_in, write_table
    from workbench.model.scoring import count_ruled, flag_summary

    target, format = _output(arguments, arguments.file)
    if arguments.save is not None and check_writable(arguments.save, arguments.file) == target:
        raise WorkbenchError("The output and the project need different names.")
    if arguments.scheduler and not arguments.sample:
        raise WorkbenchError("--scheduler needs --sample ROWS: the fit runs on this machine.")
    if arguments.sample and arguments.where:
        raise WorkbenchError("--sample scores every row, so it cannot be combined with --where.")
    bench = _bench(arguments)
    if arguments.save is not None:
        bench.save(arguments.save, overwrite=arguments.overwrite)
    if arguments.sample:
        report = _score_file(bench.project.version(), arguments, target, format)
        outcome = [*report.notes, report.summary]
    else:
        write_table(scored := bench.results(typed=format != "csv"), target, format)
        results = results_in(scored)
        outcome = [flag_summary(len(results), int(results["flag"].sum()), count_ruled(results))]
    tell(*dict.fromkeys([*_notes(bench), *outcome]))


def score(arguments: Namespace) -> None:
    from workbench.storage.versions import read_versions, version_called

    target, format = _output(arguments, arguments.file, arguments.project)
    versions, notes = read_versions(arguments.project), []
    if arguments.version is not None or "" in versions:
        version = version_called(arguments.version or "", versions)
    else:  # within moments of a change, the file holds the labels but not yet what they teach
        from workbench.state.opening import load_project

        project = load_project(arguments.project)
        version, notes = project.version(), project.notes
    notes = notes + version.notes
    report = _score_file(version, arguments, target, format)
    frozen = ", ".join(repr(name) for name in versions if name and not version.name)
    hint = f" --version chooses a frozen one: {frozen}." if frozen else ""
    tell(*notes, *report.notes, report.summary, f"Scored with {version.title}.{hint}")


def freeze(arguments: Namespace) -> None:
    from workbench.api import Workbench
    from workbench.state.opening import load_project
    from workbench.storage.versions import read_versions

    if arguments.name is not None:
        with closing((project := load_project(arguments.project, autosave=True)).saver):
            version = Workbench(project).freeze(arguments.name)
        tell(*project.notes, f"Kept {version.title}.")
        return
    versions = read_versions(arguments.project)
    show(*(titles := [version.title for version in versions.values() if version.name]))
    if not titles:
        tell("No version has been frozen.")


def rules(arguments: Namespace) -> None:
    from workbench.state.opening import load_project
    from workbench.state.workspace import Workspace

    if arguments.typed and arguments.format != "sql":
        raise WorkbenchError("--typed goes with --format sql.")
    found = Workspace(load_project(arguments.project)).rules
    if text := getattr(found, f"to_{arguments.format}")(**given(arguments, "typed")):
        show(text)
    if not len(found):
        tell("There are no rules yet: label some anomalies, and learn them on the Describe page.")


def export(arguments: Namespace) -> None:
    from workbench.state.opening import open_as_worked_on

    check_writable(arguments.output, *_with_their_tables(arguments.file))
    bench = _bench(arguments, open_as_worked_on)
    bench.export(arguments.output, max_rows=arguments.max_rows)
    tell(*_notes(bench))


def simulate(arguments: Namespace) -> None:
    from workbench.state import simulation

    bench, options = _bench(arguments), given(arguments, "reviews", "batch", "explore")
    with progress() as report:
        result = simulation.simulate(bench, **options, progress=report)
    tell(*_notes(bench))
    show(*map(printable, result.to_text().splitlines()))


def _bench(arguments: Namespace, opener: Callable[..., Any] | None = None) -> "Workbench":
    """By default on the project in the file, or else on a new one for its table."""
    from workbench.api import Workbench
    from workbench.state.opening import open_unsaved

    options = given(arguments, *READING_OPTIONS, *FITTING_OPTIONS, "sample")
    with progress() as report:
        return Workbench((opener or open_unsaved)(arguments.file, options, report))


def _with_their_tables(*inputs: str) -> list[str | Path]:
    """The inputs, and the files that those among them which are projects were fitted on."""
    from workbench.storage import is_project, source_files

    return [*inputs, *(table for x in inputs if is_project(x) for table in source_files(x))]


def _notes(bench: "Workbench") -> list[str]:
    return [*bench.table.notes, *bench.ensemble.fit.notes, *bench.project.notes]


def _output(arguments: Namespace, *inputs: str) -> tuple[Any, str]:
    """Where to write and in which format, checked before any work is done."""
    from workbench.model.output import format_of

    if arguments.output in (None, "-"):
        return sys.stdout.buffer, "csv"
    folder = arguments.scheduler is not None and not Path(arguments.output).suffix
    target = check_writable(arguments.output, *_with_their_tables(*inputs), folder=folder)
    return target, "folder" if folder else format_of(arguments.output)


def _score_file(version: "Version", arguments: Namespace, target: Any, format: str) -> "Report":
    from workbench.model import Report, score_file, write_table

    report, options = Report(version.model), given(arguments, *FILE_OPTIONS)
    address, source, typed = arguments.scheduler, arguments.file, format != "csv"
    if address is not None and options:
        raise WorkbenchError(f"A cluster scores Parquet, which needs no --{min(options)}.")
    with progress(quiet_seconds=0) as step:
        if address is None:
            batches = score_file(source, report, typed=typed, progress=step, **options)
        else:
            from workbench.model import cluster

            if format == "folder":
                cluster.score_to_folder(address, source, target, report, step)
                return report
            batches = cluster.score_on_cluster(address, source, report, step)
        write_table(batches, target, format)
    return report
