"""The command line. Each command is imported only when it is run, so that --help is instant."""

import argparse
import gc
import logging
import os
import signal
import sys
from importlib import import_module
from pathlib import Path

from skewbench.tasks.errors import InputError, printable
from skewbench.tasks.processes import collect_garbage_rarely, importing

SUCCESS, TRIALS_FAILED, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130


def program() -> int:
    """`main`, with the settings that only a process of its own should take."""
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    # When their server fails, Prefect's senders would print tracebacks beside our one line.
    os.environ.setdefault("PREFECT_INTERNAL_LOGGING_LEVEL", "CRITICAL")
    logging.raiseExceptions = False
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    collect_garbage_rarely()
    status = main()
    gc.freeze()  # or the interpreter spends a second collecting on its way out
    return status


def main(argv: list[str] | None = None) -> int:
    options = _parser().parse_args(argv)
    try:
        with importing():
            command = import_module(f"skewbench.commands.{options.command}")
        return command.main(options)
    except KeyboardInterrupt:
        return _stop("Interrupted. Finished trials are kept.", INTERRUPTED)
    except InputError as error:
        return _stop(str(error), BAD_INPUT)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return SUCCESS
    except OSError as error:
        return _stop(f"{error}. Finished trials are kept.", TRIALS_FAILED)


def _stop(message: str, status: int) -> int:
    print(f"skewbench: {printable(message)}", file=sys.stderr)
    return status


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="skewbench",
        description="Which classifier is best on imbalanced tables, and is the difference real?",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")

    run = command("run", "compare methods on a study or on your own files")
    run.add_argument("sources", nargs="*", metavar="STUDY | FILE", help="default: quick")
    _study_options(run)
    run.add_argument("--fresh", action="store_true", help="reuse no earlier trial")
    run.add_argument("--dry-run", action="store_true", help="list the trials and their cost")

    inspect = command("inspect", "show a file's classes, columns, gaps and leaks")
    inspect.add_argument("file", type=Path, metavar="FILE")
    _table_options(inspect)
    inspect.add_argument("--json", action="store_true")

    predict = command("predict", "predict the rows of a file with a saved model")
    _model_options(predict)
    predict.add_argument(
        "--out", type=Path, metavar="FILE", help=".csv or .parquet; default: print"
    )
    predict.add_argument(
        "--id", action="append", metavar="COL", help="carry it through; default: the identifiers"
    )
    predict.add_argument(
        "--explain", type=_count, default=0, metavar="N", help="give each row's N chief reasons"
    )

    score = command("score", "check a saved model against a file: its scores, and drift")
    _model_options(score)
    score.add_argument("--target", metavar="COL", help="the label; default: as in training")
    score.add_argument("--out", type=Path, metavar="DIR", help="write a report here")
    score.add_argument("--json", action="store_true")

    compare = command("compare", "rank and test any table of scores, long or wide")
    compare.add_argument("file", type=Path, metavar="SCORES_FILE")
    compare.add_argument("--control", metavar="METHOD", help="default: the best")
    compare.add_argument("--metric", metavar="NAME", help="the one that the report leads with")
    compare.add_argument("--lower-is-better", action="store_true", help="for every metric")
    compare.add_argument(
        "--rope", type=float, default=0.01, help="a difference too small to matter"
    )
    compare.add_argument("--test-share", type=float, default=0.2, help="of the rows, in each split")
    compare.add_argument("--out", type=Path, metavar="DIR", help="write a report here")
    compare.add_argument("--json", action="store_true")

    export = command("export", "write a folder from which a reviewer can repeat a study")
    export.add_argument("study", metavar="STUDY")
    export.add_argument("--out", type=Path, required=True, metavar="DIR")
    export.add_argument("--data-dir", type=Path, metavar="DIR", help="look here before downloading")
    export.add_argument(
        "--no-data", action="store_true", help="give checksums in place of your files"
    )
    _workspace_option(export)

    schedule = command("schedule", "rerun a study on a schedule, until interrupted")
    schedule.add_argument("sources", nargs="+", metavar="STUDY")
    schedule.add_argument("--cron", required=True, metavar="EXPR", help="such as '0 6 * * 1'")
    schedule.add_argument("--timezone", metavar="ZONE", help="default: this machine's")
    schedule.add_argument("--keep-runs", type=_count, metavar="N", help="prune after each run")
    _study_options(schedule)

    ui = command("ui", "start the Prefect and MLflow UIs for a workspace")
    for flag in ("--prefect-port", "--mlflow-port"):
        ui.add_argument(flag, type=_count, metavar="PORT", help="default: the one last used")
    _workspace_option(ui)

    prune = command("prune", "delete old runs, and the trials and models that only they used")
    prune.add_argument(
        "--keep-runs", type=_count, default=5, metavar="N", help="of each study; default: 5"
    )
    _workspace_option(prune)

    listing = command("list", "list what can be named")
    listing.add_argument("what", choices=["methods", "datasets", "studies", "metrics"])
    return parser


def _workspace_option(parser: argparse.ArgumentParser) -> None:
    default = Path(".skewbench")
    parser.add_argument(
        "--workspace", type=Path, default=default, metavar="DIR", help=f"default: {default}"
    )


def _model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL_DIR")
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--trust", action="store_true", help="let the model run its own code")
    _notation_options(parser, "in place of training's")


def _goal_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the goal, which sets the threshold and picks the winner")
    goals = group.add_mutually_exclusive_group()
    goals.add_argument("--cost", metavar="MISS:FALSE_ALARM", help="such as 20:1")
    for flag, name, meaning in [
        ("--review", "SHARE", "of the rows can be reviewed, such as 0.05"),
        ("--min-precision", "P", "of the alarms must be right"),
        ("--min-recall", "R", "of the positive class must be caught"),
    ]:
        goals.add_argument(flag, type=float, metavar=name, help=f"this share {meaning}")


def _notation_options(parser: argparse._ActionsContainer, when: str) -> None:
    parser.add_argument("--decimal", choices=[".", ","], metavar="MARK", help=when)
    parser.add_argument("--date-order", choices=["dmy", "mdy"], help=when)
    parser.add_argument("--encoding", metavar="NAME", help="of a text file, such as cp1251")


def _table_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading a table")
    group.add_argument("--target", metavar="COL", help="the label")
    group.add_argument(
        "--positive", metavar="LABEL", help="the class of interest, against the rest"
    )
    for flag, meaning in {
        "--drop": "leave this column out",
        "--keep": "use a column that looks like a leak, or keep the label's spellings apart",
        "--categorical": "read this column as categories",
    }.items():
        group.add_argument(flag, action="append", metavar="COL", help=f"{meaning}; repeatable")
    group.add_argument(
        "--group", metavar="COL", help="keep rows that share it on one side of a split"
    )
    group.add_argument("--time", metavar="COL", help="train on the past, test on what follows")
    group.add_argument(
        "--split-duplicates",
        action="store_const",
        const=True,
        help="treat identical rows as separate cases, not as copies",
    )
    _notation_options(group, "if the file is unclear")


def _study_options(parser: argparse.ArgumentParser) -> None:
    _table_options(parser)
    group = parser.add_argument_group("the study")
    group.add_argument("--methods", type=_names, metavar="A,B", help="built-in, or file.py:Name")
    group.add_argument("--datasets", type=_names, metavar="A,B")
    group.add_argument("--control", metavar="METHOD", help="test against this; default: the best")
    group.add_argument(
        "--metric",
        metavar="NAME",
        help="picks the winner; default: mauc, or odds_auc past two classes",
    )
    group.add_argument("--repeats", type=_count, metavar="N")
    group.add_argument("--seed", type=int, metavar="N")
    group.add_argument("--test", type=Path, metavar="FILE", help="score the model on it at the end")
    _goal_options(parser)
    parser.add_argument("--jobs", type=int, metavar="N", help="fits at once; default: all cores")
    parser.add_argument("--dask", metavar="ADDRESS", help="send the fits to a Dask scheduler")
    parser.add_argument("--data-dir", type=Path, metavar="DIR", help="look here before downloading")
    parser.add_argument("--out", type=Path, metavar="DIR", help="default: results/STUDY")
    _workspace_option(parser)
