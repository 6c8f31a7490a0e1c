"""Starts the `stoker` command, which is a C program inside the package."""

import os
import sys


def _main() -> None:
    program = os.path.join(os.path.dirname(os.path.abspath(__file__)), "bin", "stoker")
    os.execv(program, ["stoker", *sys.argv[1:]])


if __name__ == "__main__":
    _main()
