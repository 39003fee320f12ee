"""The width and the colours of standard output."""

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
