"""Runs the command line that the wheel includes."""

import os
import sys

from . import _PROGRAM


def main() -> None:
    os.execv(_PROGRAM, ["chiaro", *sys.argv[1:]])


if __name__ == "__main__":
    main()
