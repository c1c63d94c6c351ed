"""What each command does. Results go to standard output; progress and notes to standard error.

Each imports what it needs when it runs, so that no batch job loads the display.
"""

import json
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from workbench.cli.arguments import FILE_OPTIONS, FITTING_OPTIONS, READING_OPTIONS, given
from workbench.errors import WorkbenchError
from workbench.progress import progress_bar

if TYPE_CHECKING:
    from workbench.model import Version
    from workbench.state.workbench import Workbench


def serve(arguments: Namespace) -> None:
    from workbench import server

    options = given(arguments, *READING_OPTIONS, *FITTING_OPTIONS)
    server.serve(arguments.file, arguments.port, not arguments.no_browser, **options)


def inspect(arguments: Namespace) -> None:
    from workbench.storage import is_project
    from workbench.tables import read_table

    if is_project(arguments.file):
        table = _bench(arguments).table
    else:
        table = read_table(arguments.file, **given(arguments, *READING_OPTIONS))
    if arguments.json:
        print(
            json.dumps(
                {"rows": len(table.frame), "roles": table.roles, "notes": table.notes}, indent=2
            )
        )
        return
    print(_printable(f"{table.name}: {len(table.frame):,} rows, {len(table.roles):,} columns\n"))
    width = min(max(map(len, table.roles)), 40)
    for name, role in table.roles.items():
        gaps = int(table.frame[name].isna().sum())
        print(
            _printable(
                f"  {name:{width}}  {role:11}  {f'{gaps:,} missing' if gaps else ''}".rstrip()
            )
        )
    if table.notes:
        print("", *map(_printable, table.notes), sep="\n")


def detect(arguments: Namespace) -> None:
    from workbench.model import check_writable, write_table
    from workbench.model.output import check_fits_a_sheet
    from workbench.model.scoring import flag_summary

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
        _score_file(bench.project.version(), arguments, target, format)
    else:
        results = bench.results(typed=format != "csv")
        if format == "xlsx":
            check_fits_a_sheet(*results.shape)
        write_table(results, target, format)
        flags = bench.ranker.flags
        _tell(f"{flag_summary(len(flags), int(flags.sum()))}.")


def score(arguments: Namespace) -> None:
    from workbench.storage import read_versions, version_called

    versions = read_versions(Path(arguments.project).expanduser())
    if arguments.version is not None or "" in versions:
        version = version_called(arguments.version or "", versions)
    else:  # the app was stopped within moments of a change
        from workbench.state.opening import load_project

        project = load_project(arguments.project)
        version = project.version()
        _tell(*project.notes)
    _score_file(version, arguments, *_output(arguments, arguments.file, arguments.project))
    others = [repr(name) for name in versions if name and not version.name]
    hint = f" For a frozen one, add --version {' or '.join(others)}." if others else ""
    _tell(f"Scored with {version.title}.{hint}", *version.notes)


def freeze(arguments: Namespace) -> None:
    from workbench.state.workbench import load
    from workbench.storage import read_versions

    if arguments.name is None:
        versions = read_versions(Path(arguments.project).expanduser())
        titles = [version.title for name, version in versions.items() if name]
        print(*titles, sep="\n") if titles else _tell("No version has been frozen.")
        return
    bench = load(arguments.project, autosave=True)
    try:
        _tell(f"Kept {bench.freeze(arguments.name).title}.")
    finally:
        bench.project.saver.close()


def rules(arguments: Namespace) -> None:
    from workbench.state.opening import load_project

    if arguments.typed and arguments.format != "sql":
        raise WorkbenchError("--typed goes with --format sql.")
    project, options = load_project(arguments.project), {"typed": True} if arguments.typed else {}
    if not len(project.rules):
        _tell("There are no rules yet: label some anomalies, and learn them on the Describe page.")
    if text := getattr(project.rules, f"to_{arguments.format}")(**options):
        print(text)


def export(arguments: Namespace) -> None:
    from workbench.model import check_writable

    check_writable(arguments.output, arguments.file)
    _bench(arguments).export(arguments.output, max_rows=arguments.max_rows)


def simulate(arguments: Namespace) -> None:
    from workbench.state import simulation

    bench = _bench(arguments)
    with progress_bar() as progress:
        options = given(arguments, "reviews", "batch", "explore")
        result = simulation.simulate(bench, **options, progress=progress)
    print(result.to_text())


def _bench(arguments: Namespace) -> "Workbench":
    """The project in the file, or else a new one on its table. Tells how that was read."""
    from workbench.state.opening import open_unsaved
    from workbench.state.workbench import Workbench

    options = given(arguments, *READING_OPTIONS, *FITTING_OPTIONS, "sample")
    with progress_bar() as progress:
        project = open_unsaved(arguments.file, options, progress)
    if arguments.command != "inspect":
        _tell(*project.table.notes, *project.ensemble.fit.notes, *project.notes)
    return Workbench(project)


def _output(arguments: Namespace, *inputs: str) -> tuple[Any, str]:
    """Where to write and in which format, checked before any work is done."""
    from workbench.model.files import check_writable
    from workbench.model.output import format_of

    if arguments.output in (None, "-"):
        return sys.stdout.buffer, "csv"
    folder = arguments.scheduler is not None and not Path(arguments.output).suffix
    target = check_writable(arguments.output, *inputs, folder=folder)
    return target, "folder" if folder else format_of(arguments.output)


def _score_file(version: "Version", arguments: Namespace, target: Any, format: str) -> None:
    from workbench.model import Report, score_file, write_table

    report, options = Report(version.model), given(arguments, *FILE_OPTIONS)
    address, source, typed = arguments.scheduler, arguments.file, format != "csv"
    with progress_bar() as progress:
        if address is None:
            batches = score_file(source, report, typed=typed, progress=progress, **options)
            write_table(batches, target, format)
        elif options:
            raise WorkbenchError(f"A cluster scores Parquet, which needs no --{min(options)}.")
        else:
            from workbench.model import cluster

            if format == "folder":
                cluster.score_to_folder(address, source, target, report, progress)
            else:
                batches = cluster.score_on_cluster(
                    address, source, report, typed=typed, progress=progress
                )
                write_table(batches, target, format)
    _tell(*report.notes, f"{report.summary}.")


def _tell(*lines: str) -> None:
    for line in lines:
        print(_printable(line), file=sys.stderr)


def _printable(text: str) -> str:
    """A column's name must not be able to send commands to the terminal."""
    return "".join(x if x.isprintable() or x == "\n" else ascii(x)[1:-1] for x in text)
