"""`python -m irtool`."""

import sys

from irtool.cli import main

if __name__ == "__main__":
    sys.exit(main())
