"""`irtool update-checks`: write the CHECK lines and expected diagnostics of lit tests."""

import os
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from irtool import ir
from irtool.cli.streams import report
from irtool.formats.destinations import write_pieces
from irtool.lit.updating import updated_text


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a lit test, whose RUN lines will be run")
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if a file is out of date")
    parser.add_argument(
        "--types", action=BooleanOptionalAction, help="check only signatures and result types (default: as last time)"
    )


def run(arguments: Namespace) -> int:
    status = 0
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        for diagnostics in pool.map(partial(_update, arguments), dict.fromkeys(arguments.files)):
            report(diagnostics)
            status |= any(each.severity == "error" for each in diagnostics)
    finally:
        pool.shutdown(cancel_futures=True)
    return status


def _update(arguments: Namespace, path: str) -> list[ir.Diagnostic]:
    try:
        text = Path(path).read_bytes().decode("utf-8", "surrogateescape")
        updated = updated_text(path, text, arguments.types)
        if updated == text:
            return []
        if arguments.check:
            return [ir.Diagnostic("error", "the checks are out of date", path)]
        write_pieces(path, [updated])
        return [ir.Diagnostic("note", "updated", path)]
    except OSError as error:
        return [ir.Diagnostic("error", f"cannot update the file: {error}", path)]
    except ir.Error as error:
        return [each._replace(file=path) for each in error.diagnostics]
