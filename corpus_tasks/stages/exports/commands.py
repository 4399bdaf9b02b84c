"""The tools' command lines, as PlexCleaner runs them, so that its tests see what it would."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from corpus_tasks.engine.launcher import Step, View

FFPROBE, MEDIAINFO, MKVMERGE = "ffprobe", "mediainfo", "mkvmerge"
PACKETS, CAPTIONS, IDET, VERIFY = "packets", "captions", "idet", "verify"

_PROBING = "-analyzeduration 2G -probesize 2G"
# -of is -output_format under the name that ffprobe 5.1 knows too.
_FFPROBE = f"ffprobe {_PROBING} -hide_banner -loglevel error"
_QUIET = "-hide_banner -nostats -abort_on empty_output"
# PlexCleaner sets no -threads. With several, even the exit code on a damaged file varies by run.
_INPUT = f"-threads 1 -fflags +genpts {_PROBING} -i FILE"

COMMANDS = {
    FFPROBE: f"{_FFPROBE} -show_streams -show_format -of json FILE",
    MEDIAINFO: "mediainfo --Output=JSON FILE",
    MKVMERGE: "mkvmerge --normalize-language-ietf extlang --identify FILE "
    "--identification-format json",
    PACKETS: f"{_FFPROBE} -show_packets -of json FILE",
    # An ffprobe before 8 refuses this. Without the option, it would deny captions that are there.
    CAPTIONS: f"{_FFPROBE} -select_streams v:0 -analyze_frames "
    "-show_entries stream=closed_captions -of json FILE",
    IDET: f"ffmpeg {_QUIET} {_INPUT} -an -sn -dn -vf idet -f null -",
    VERIFY: f"ffmpeg -nostdin -loglevel error {_QUIET} -xerror {_INPUT} "
    "-max_muxing_queue_size 1024 -f null -",
}


def tool_of(step: str) -> str:
    return COMMANDS[step].split()[0]


TOOLS = sorted({tool_of(step) for step in COMMANDS})


@dataclass(frozen=True, slots=True)
class Reporting:
    """A program that runs some of the reporting steps."""

    names: tuple[str, ...]

    @property
    def config(self) -> Mapping[str, bytes]:
        return {}

    def steps(self, view: View) -> Sequence[Step]:
        def argv(name: str) -> tuple[str, ...]:
            words = COMMANDS[name].split()
            return tuple(str(view.file) if word == "FILE" else word for word in words)

        return [Step(name, argv(name)) for name in self.names]


@dataclass(frozen=True, slots=True)
class AskingVersion:
    tool: str

    @property
    def config(self) -> Mapping[str, bytes]:
        return {}

    def steps(self, view: View) -> Sequence[Step]:
        flag = "-version" if self.tool.startswith("ff") else "--version"
        return [Step("version", (self.tool, flag))]
