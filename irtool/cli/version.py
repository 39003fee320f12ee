"""What `--version` prints."""

import irtool
from irtool.ir import graph


def version_text() -> str:
    build = "plain Python" if (graph.__file__ or "").endswith(".py") else "compiled"
    return f"irtool {irtool.__version__} ({build})"
