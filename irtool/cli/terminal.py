"""The width and the colours of standard output, and a line of progress on standard error."""

import os
import shutil
import sys

from irtool.reports.layout import Page

_PIPED_WIDTH = 160
_NARROWEST = 60


def page() -> Page:
    if not sys.stdout.isatty():
        return Page(_PIPED_WIDTH)
    has_colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return Page(max(shutil.get_terminal_size().columns, _NARROWEST), has_colour)


def show_progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
