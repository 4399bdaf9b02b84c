"""This module gives both command lines their exit codes, and protects existing files."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from synthetic.errors import BadRecipe, SyntheticError

_NOT_DONE, _WRONG_CALL = 2, 3


class CommandLine(ArgumentParser):
    """An argument parser that turns this library's errors into messages and exit codes."""

    def __init__(self, program: str, description: str) -> None:
        super().__init__(prog=program, description=description)

    def add_output(self, meaning: str, *, required: bool) -> None:
        self.add_argument(
            "-o", "--output", type=Path, metavar="FILE", required=required, help=meaning
        )
        self.add_argument("--force", action="store_true", help="replace FILE if it exists")

    def protect(self, output: Path, force: bool) -> None:
        if not os.path.lexists(output):
            return
        # Files are renamed into place, which would destroy a device or a link.
        if output.is_symlink() or not output.is_file():
            self.error(f"{output} is not a plain file: give the name of the file to write")
        if not force:
            self.error(f"{output} exists: give another name, or --force to replace it")

    def run(self, work: Callable[[Namespace], None]) -> None:
        try:
            work(self.parse_args())
        except BadRecipe as error:
            self.error(str(error))
        except (SyntheticError, OSError) as error:
            self.exit(_NOT_DONE, f"{self.prog}: {error}\n")

    def error(self, message: str) -> NoReturn:
        self.exit(_WRONG_CALL, f"{self.prog}: {message}\n")
