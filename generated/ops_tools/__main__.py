"""`python -m ops_tools`, and the command that installing this folder adds."""

import sys
from pathlib import Path

from . import Toolbox
from ._runtime.cli import main


def command() -> int:
    return main(Toolbox, program=Path(sys.argv[0]).stem)


if __name__ == "__main__":
    sys.exit(main(Toolbox))
