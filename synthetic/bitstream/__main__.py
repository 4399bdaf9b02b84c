"""`python -m synthetic.bitstream` adds captions or HDR10+ to any H.264 or HEVC stream."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from synthetic.bitstream.captions import captions
from synthetic.bitstream.hdr10plus import hdr10plus
from synthetic.bitstream.inject import PARSERS, inject
from synthetic.bitstream.sei import Messages
from synthetic.builder import replacing
from synthetic.command_line import CommandLine
from synthetic.errors import BadBitstream

_PIPE = Path("-")


def main() -> None:
    command = CommandLine("python -m synthetic.bitstream", "Add captions or HDR10+ to a stream.")
    command.add_argument("codec", choices=PARSERS)
    command.add_argument("input", type=Path, help="an Annex B stream, or - for stdin")
    command.add_output("or - for stdout", required=True)
    command.add_argument("--captions", metavar="TEXT", help="add this CEA-608 caption")
    command.add_argument(
        "--pictures",
        type=int,
        nargs=2,
        metavar=("FIRST", "END"),
        default=(0, sys.maxsize),
        help="give the caption only these pictures, counted from 0, without END",
    )
    command.add_argument("--hdr10plus", action="store_true", help="add ST 2094-40 metadata")
    command.run(lambda given: _inject(command, given))


def _inject(command: CommandLine, given: argparse.Namespace) -> None:
    messages = _messages(command, given)
    if given.output != _PIPE:
        command.protect(given.output, given.force)
    reading = nullcontext(sys.stdin.buffer) if given.input == _PIPE else given.input.open("rb")
    try:
        with reading as source, _writing(given.output) as sink:
            length = inject(source, sink, given.codec, *messages)
            if given.captions is not None:
                # Only now is it known whether the stream was long enough to show the text.
                first, end = given.pictures
                captions(given.captions, range(first, min(end, length)))
    except BadBitstream as error:
        raise BadBitstream(f"cannot use {given.input} as {given.codec}: {error}") from None


def _messages(command: CommandLine, given: argparse.Namespace) -> list[Messages]:
    messages: list[Messages] = [hdr10plus] if given.hdr10plus else []
    if given.pictures[0] < 0:
        command.error("--pictures counts from 0")
    if given.captions is not None:
        messages.append(captions(given.captions, range(*given.pictures)))
    if not messages:
        command.error("there is nothing to add: give --captions, --hdr10plus or both")
    if given.hdr10plus and given.codec != "hevc":
        command.error("--hdr10plus is for hevc only")
    return messages


@contextmanager
def _writing(output: Path) -> Iterator[BinaryIO]:
    if output == _PIPE:
        yield sys.stdout.buffer
    else:
        with replacing(output) as draft, draft.open("wb") as sink:
            yield sink


if __name__ == "__main__":
    main()
