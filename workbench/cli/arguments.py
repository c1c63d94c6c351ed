"""The commands, their options and their help."""

import argparse
from collections.abc import Sequence
from textwrap import dedent, indent
from typing import Any, NoReturn

from workbench.errors import WorkbenchError

FILE_OPTIONS = ("sheet", "header", "separator", "encoding", "decimal", "dayfirst", "yearfirst")
READING_OPTIONS = (
    *FILE_OPTIONS,
    "truth",
    "anomalies",
    "ignore",
    "roles",
    "missing",
    "not_missing",
    "where",
    "keep_case",
    "time",
    "entities",
    "context",
    "derived",
)
FITTING_OPTIONS = ("components", "preset", "bagging", "normaliser", "seed")

_TABLE = "a table's file, or a demo: transactions, payments, sensors, breast-cancer, glass"


class UsageError(WorkbenchError):
    """The command line itself is wrong."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[:1].upper()}{message[1:]}. See `{self.prog} --help`.")


def given(arguments: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the options that the user gave, as keywords."""
    options = {x: value for x in names if (value := getattr(arguments, x, None)) is not None}
    return options | {x: dict(options[x]) for x in ("roles", "derived") if x in options}


def table_arguments(
    argv: Sequence[str], default: str = "transactions"
) -> tuple[str, dict[str, Any]]:
    """The source and options in what follows `panel serve ... --args`."""
    parser = Parser("workbench serve", add_help=False)
    parser.add_argument("file", nargs="?", default=default)
    _add_table_options(parser)
    arguments = parser.parse_args(argv)
    return arguments.file, given(arguments, *READING_OPTIONS, *FITTING_OPTIONS)


def build_parser() -> Parser:
    parser = Parser(
        "workbench",
        description="Find, understand and keep catching the anomalies in a table.",
        epilog=_examples("""
            workbench serve                      explore a demo in the browser
            workbench serve claims.csv           label rows; saves to claims.csv.workbench
            workbench detect claims.csv -o scored.csv
            workbench score claims.csv.workbench april.csv -o scored.xlsx
            workbench COMMAND --help             a command's options and examples
        """),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action=_ShowRelease, nargs=0, help="show the release and exit")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", title="commands")
    for add in (_serve, _inspect, _detect, _score, _freeze, _rules, _export, _simulate):
        summary, _, examples = _HELP[name := add.__name__.lstrip("_")].partition("\n")
        add(
            commands.add_parser(
                name,
                help=summary,
                description=f"{summary[0].upper()}{summary[1:]}.",
                epilog=_examples(examples),
                formatter_class=argparse.RawDescriptionHelpFormatter,
            )
        )
    return parser


_HELP = {
    "serve": """open the app on a table, a project or a demo
        workbench serve
        workbench serve claims.csv --ignore zip
        workbench serve claims.workbench --port 8080 --no-browser
        workbench serve claims.csv --users users.json --public-url https://workbench.example.org""",
    "inspect": """show how a table is read: its rows, roles, derived columns and notes
        workbench inspect claims.csv
        workbench inspect sensors.xlsx --sheet March --missing 999 --json""",
    "detect": """fit an ensemble on a table, and score its rows
        workbench detect claims.csv -o scored.csv
        workbench detect claims.csv -o scored.xlsx --save claims.workbench
        workbench detect claims.csv --components knn,iforest,ECOD | head
        workbench detect huge.parquet --sample 200000 -o scored.parquet""",
    "score": """score new rows with a project's model
        workbench score claims.workbench april.csv -o scored.csv
        workbench score claims.workbench april.csv --version v1 -o scored.xlsx
        workbench score claims.workbench parts/ -o scored/ --scheduler tcp://127.0.0.1:8786""",
    "freeze": """keep a project's model under a name, or list those kept
        workbench freeze claims.workbench v1
        workbench freeze claims.workbench""",
    "rules": """print a project's rules
        workbench rules claims.workbench
        workbench rules claims.workbench --format sql > rules.sql""",
    "export": """write the standalone app as one HTML file
        workbench export claims.workbench -o claims.html
        workbench export claims.csv --ignore name -o claims.html""",
    "simulate": """measure how fast review finds the anomalies of a truth column
        workbench simulate transactions --truth fraud
        workbench simulate claims.csv --truth outcome --anomalies fraud --reviews 200""",
}


def _serve(parser: Parser) -> None:
    parser.add_argument(
        "file", metavar="FILE", nargs="?", default="transactions", help=f"a project, {_TABLE}"
    )
    parser.add_argument("--port", type=int, metavar="N", help="default: 5006, or any free port")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    team = parser.add_argument_group("a login, for a team")
    login = team.add_mutually_exclusive_group()
    login.add_argument("--users", metavar="FILE", help='JSON, as {"NAME": "PASSWORD", ...}')
    login.add_argument("--oauth", metavar="FILE", help="JSON: an OAuth provider, and who may enter")
    team.add_argument("--public-url", metavar="URL", help="the https:// address of your proxy")
    _add_table_options(parser)


def _inspect(parser: Parser) -> None:
    parser.add_argument("file", metavar="FILE", help=f"a project, {_TABLE}")
    parser.add_argument("--json", action="store_true", help="print it as JSON")
    _add_reading_options(parser)


def _detect(parser: Parser) -> None:
    parser.add_argument("file", metavar="FILE", help=_TABLE)
    _add_output(parser)
    parser.add_argument("--save", metavar="PROJECT", help="also write a project file")
    parser.add_argument(
        "--overwrite", action="store_true", help="let --save replace a project that holds work"
    )
    sample = "fit on a random sample, then score the whole file in bounded memory"
    _add_count(parser, "--sample", sample, least=2, metavar="ROWS")
    _add_table_options(parser)


def _score(parser: Parser) -> None:
    parser.add_argument("project", metavar="PROJECT")
    parser.add_argument("file", metavar="NEW", help="a file, or a folder of Parquet files")
    _add_output(parser)
    parser.add_argument(
        "--version", metavar="NAME", help="a frozen version; default: the current model"
    )
    _add_file_options(
        parser.add_argument_group("reading, where NEW is saved unlike the fitted file")
    )


def _freeze(parser: Parser) -> None:
    parser.add_argument("project", metavar="PROJECT")
    parser.add_argument("name", metavar="NAME", nargs="?", help="without it, list the versions")


def _rules(parser: Parser) -> None:
    parser.add_argument("project", metavar="PROJECT")
    parser.add_argument("--format", choices=("text", "sql", "pandas", "json"), default="text")
    parser.add_argument(
        "--typed",
        action="store_const",
        const=True,
        help="shorter SQL, for a table that is already clean and typed",
    )


def _export(parser: Parser) -> None:
    parser.add_argument("file", metavar="PROJECT_OR_FILE", help=f"a project, {_TABLE}")
    parser.add_argument("-o", "--output", metavar="OUT.html", required=True)
    _add_count(
        parser, "--max-rows", "above this, keep the top and labelled rows and a sample", least=2
    )
    _add_table_options(parser)


def _simulate(parser: Parser) -> None:
    parser.add_argument("file", metavar="FILE", help=_TABLE)
    _add_count(parser, "--reviews", "default: 100", default=100)
    _add_count(parser, "--batch", "reviews between two rankings; default: 5", default=5)
    parser.add_argument(
        "--explore",
        type=float,
        default=0.2,
        metavar="SHARE",
        help="of the queue, for rows unlike any reviewed; default: 0.2",
    )
    _add_table_options(parser)


def _add_output(parser: Parser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help=".csv, .parquet or .xlsx; default: CSV on standard output",
    )
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="score Parquet on this Dask cluster; OUT may then be a new folder",
    )


def _add_table_options(parser: Parser) -> None:
    _add_reading_options(parser)
    group = parser.add_argument_group("fitting")
    add = group.add_argument
    add(
        "--components",
        type=lambda names: [x.strip() for x in names.split(",")],
        metavar="A,B",
        help="from ocsvm, rcov, iforest, lof, knn, abod and PyOD's class names",
    )
    add("--preset", metavar="NAME", help="default, or paper for the EnsembleLens recipe")
    add("--bagging", metavar="METHOD", help="random, non-redundant or rotated")
    add("--normaliser", metavar="NAME", help="robust (the default), minmax or rank")
    _add_count(group, "--seed", "default: 0", least=0)


def _add_reading_options(parser: Parser) -> None:
    group = parser.add_argument_group("reading (* may be repeated)")
    add = group.add_argument
    add("--truth", metavar="COLUMN", help="known answers, which no detector sees")
    add("--anomalies", action="append", metavar="VALUE", help="* a truth value that is an anomaly")
    add("--ignore", action="append", metavar="COLUMN", help="* a column not to score")
    add(
        "--role",
        action="append",
        type=_role,
        dest="roles",
        metavar="COLUMN=ROLE",
        help="* numeric, categorical, datetime, entity, id, text, truth or ignored",
    )
    add("--missing", action="append", metavar="[COLUMN=]VALUE", help="* a code for a gap")
    add("--not-missing", action="append", metavar="[COLUMN=]VALUE", help="* a number, not a code")
    add("--where", metavar="CONDITION", help='keep only some rows, as in "quality >= 8"')
    add("--keep-case", action="store_const", const=True, help='tell "yes" from "Yes"')
    add("--time", metavar="COLUMN", help="the time that orders the rows")
    add("--entity", action="append", dest="entities", metavar="COLUMN", help="* a card, a sensor")
    add("--no-context", action="store_const", const=False, dest="context", help="derive nothing")
    add(
        "--derive",
        action="append",
        type=_derived,
        dest="derived",
        metavar="NAME=FORMULA",
        help='* a column of your own, as in "price=amount / items"; NAME=off drops a derived one',
    )
    _add_file_options(group)


def _add_file_options(group: Any) -> None:
    add = group.add_argument
    add("--sheet", metavar="NAME", help="a workbook's sheet, by name or number")
    add("--header", metavar="N|none", help="the header's line, counted from 1")
    add("--separator", metavar="CHARACTER", help="between cells")
    add("--encoding", metavar="NAME", help="such as utf-8 or cp1252")
    add("--decimal", metavar="MARK", help="a point or a comma")
    add("--dayfirst", action="store_const", const=True, help="03/04 is 3 April")
    add("--monthfirst", action="store_const", const=False, dest="dayfirst", help="03/04 is March 4")
    add("--yearfirst", action="store_const", const=True, help="23/06/18 is in 2023")


def _role(text: str) -> tuple[str, str]:
    column, equals, role = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"give COLUMN=ROLE, not {text!r}")
    return column, role


def _derived(text: str) -> tuple[str, str | bool]:
    name, equals, formula = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"give NAME=FORMULA or NAME=off, not {text!r}")
    return name.strip(), formula.strip() != "off" and formula


def _add_count(group: Any, flag: str, help: str, least: int = 1, **settings: Any) -> None:
    def whole(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"give a whole number from {least} up, not {text!r}")
        return int(text)

    group.add_argument(flag, type=whole, help=help, **{"metavar": "N"} | settings)


def _examples(lines: str) -> str:
    return "examples:\n" + indent(dedent(lines).strip(), "  ")


class _ShowRelease(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any) -> None:  # type: ignore[override]
        from importlib.metadata import version

        print("anomaly-workbench", version("anomaly-workbench"))
        parser.exit()
