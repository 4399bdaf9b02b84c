"""`python -m synthetic` writes one fixture, or lists them all."""

import argparse
import difflib
import tempfile
from pathlib import Path

from synthetic.builder import DEFAULTS, Builder
from synthetic.command_line import CommandLine
from synthetic.errors import BadRecipe
from synthetic.fixture import Fixture
from synthetic.library import FIXTURES
from synthetic.options import Options, read_size


def main() -> None:
    command = CommandLine("python -m synthetic", "Write a media file that has a known defect.")
    what = command.add_mutually_exclusive_group(required=True)
    what.add_argument("name", nargs="?", help="the fixture to write")
    what.add_argument("--list", action="store_true", help="list the fixtures")
    command.add_output("by default the fixture's own name, in this folder", required=False)
    command.add_argument(
        "--size", type=read_size, default=DEFAULTS.size, help="WIDTHxHEIGHT, or 4k"
    )
    command.add_argument("--seconds", type=int, default=DEFAULTS.seconds, help="the length")
    command.add_argument("--cache", type=Path, help="a folder that keeps encodes between calls")
    command.run(lambda given: _list() if given.list else _write(command, given))


def _list() -> None:
    width = max(map(len, FIXTURES))
    for fixture in FIXTURES.values():
        print(f"{fixture.name:{width}}  {fixture.summary}")


def _write(command: CommandLine, given: argparse.Namespace) -> None:
    fixture = _fixture(given.name)
    target = given.output or Path(fixture.file_name)
    command.protect(target, given.force)
    with tempfile.TemporaryDirectory(prefix="synthetic-") as scratch:
        builder = Builder(given.cache or Path(scratch))
        builder.write(fixture.recipe, target, Options(given.size, given.seconds))


def _fixture(name: str) -> Fixture:
    if name in FIXTURES:
        return FIXTURES[name]
    close = difflib.get_close_matches(name, FIXTURES, n=1)
    cure = f"did you mean {close[0]}?" if close else "--list shows them all"
    raise BadRecipe(f"no fixture is named {name!r}: {cure}")


if __name__ == "__main__":
    main()
