"""`python -m ops_tools call|schemas|serve`, where toolc is not installed."""

import sys

from . import Toolbox
from ._runtime.cli import main

if __name__ == "__main__":
    sys.exit(main(Toolbox))
