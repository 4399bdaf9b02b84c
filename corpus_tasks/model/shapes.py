"""Defines when two messages are the same: by their shape, and by that shape's broad class."""

import re
from collections.abc import Iterable

# Users' rules files name these classes, so the names are a stored format.
SIGNATURES: dict[str, tuple[str, ...]] = {
    "DTS-NonMonotonic": ("non monotonically increasing dts",),
    "Decode-NAL": ("invalid nal unit size",),
    "Decode-H264-RefPicture": ("mmco", "reference picture missing", "missing reference picture"),
    "Decode-H264-RefFrames": ("number of reference frames",),
    "Decode-H264-Cabac": ("cabac decode",),
    "Decode-Generic": ("error while decoding",),
    "Decode-AAC": ("noise_facs_q", "env_facs_q", "input buffer exhausted"),
    "Subtitle-Corrupt": ("unknown subtitle segment",),
    "TrueHD-QuantStep": ("quant_step_size",),
    "Encode-EmptyOutput": ("output file is empty",),
    "Container-Unsupported": ("non-supported file type",),
    "EBML-MaxLength": ("exceeds max length",),
}

FILE = "<FILE>"

_ADDRESS = re.compile(r"(?<=@ )(?:0x)?[0-9a-fA-F]{6,16}\b")
# ffmpeg's "[vist#0:0/h264 @ ADDRESS]" and "[dec:h264 @ ADDRESS]" both speak of h264.
_CONTEXT = re.compile(r"\[(?:\w+#[\d:]+/|dec:)?([^\[\]@]{1,80}) @ 0xADDR\]")
# Digits within a word, as in h264 or HDR10, are part of a name.
_NUMBER = re.compile(r"(?<!\w)-?(?:0x[0-9a-fA-F]+|\d+(?:[.x]\d+)*(?:e[+-]?\d+)?)")
# Some of ffmpeg's decoders print a few of the damaged bits, in hexadecimal with no 0x.
_BITS = re.compile(r"(end mismatch left=N |\(N left |next would be |CRC mismatch )[0-9A-FN]{1,8}\b")


def without_addresses(message: str) -> str:
    """Return the message with its memory addresses masked, so that every run prints it alike."""
    return _ADDRESS.sub("0xADDR", message.strip())


def shape_of(message: str) -> str:
    """Return the message without its addresses and numbers. Paths must be masked already."""
    named = _CONTEXT.sub(r"[\1]", without_addresses(message))
    return without_bits(" ".join(_NUMBER.sub("N", named).split()))


def without_bits(shape: str) -> str:
    """Return a shape as it is made today. One that was stored before 0.3 may hold such bits."""
    return _BITS.sub(r"\1N", shape)


def signatures_of(shapes: Iterable[str]) -> set[str]:
    """Return the classes that these shapes belong to. A shape may belong to none."""
    text = "\n".join(shapes).lower()
    return {name for name, phrases in SIGNATURES.items() if any(p in text for p in phrases)}
