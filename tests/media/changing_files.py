"""Makes tiny files in which something changes mid-stream."""

import subprocess
from typing import NamedTuple

from tests.needs import need_tools

H264 = ("-c:v", "libx264", "-preset", "ultrafast", "-g", "25")


def encode(target, source, *options):
    need_tools("ffmpeg", "ffprobe")
    argv = ("ffmpeg", "-nostdin", "-v", "error", "-y", "-f", "lavfi", "-i", source)
    subprocess.run([*argv, *options, target], check=True)
    return target


class Tag(NamedTuple):
    data: bytes

    @property
    def second(self):
        return int.from_bytes(self.data[4:7], "big") / 1000

    @property
    def is_header(self):
        return self.data[0] == 9 and self.data[12] == 0

    def later(self, seconds):
        stamp = round((self.second + seconds) * 1000).to_bytes(3, "big")
        return Tag(self.data[:4] + stamp + self.data[7:])


def flv_tags(file):
    data, at, tags = file.read_bytes(), 13, []
    while at < len(data):
        end = at + int.from_bytes(data[at + 1 : at + 4], "big") + 15
        tags.append(Tag(data[at:end]))
        at = end
    return tags


def flv_with_new_header(folder, first_size, second_size):
    """Return 8 seconds of FLV that get a second sequence header at 4 seconds."""
    flags = ("-flvflags", "no_duration_filesize+no_sequence_end")
    first, second = (
        encode(folder / f"{part}.flv", f"testsrc2=s={size}:d=4", *H264, *flags)
        for part, size in enumerate((first_size, second_size))
    )
    later = (tag.later(4).data for tag in flv_tags(second) if tag.data[0] != 18)
    first.write_bytes(first.read_bytes() + b"".join(later))
    return first
