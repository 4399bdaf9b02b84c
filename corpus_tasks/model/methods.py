"""The names of the ways to make a clip. Rules files and catalogs store them."""

from enum import StrEnum


class Method(StrEnum):
    """A way to make a clip."""

    SPLICE = "splice"
    SPLICE_TIMED = "splice-timed"
    BYTES = "bytes"  # Its windows count bytes, not seconds.
    MKVMERGE = "mkvmerge"
    MKVMERGE_NOIETF = "mkvmerge-noietf"
    FFMPEG = "ffmpeg"
    FFMPEG_FIXIETF = "ffmpeg-fixietf"
    FFMPEG_TAGS = "ffmpeg-tags"
    ARTIFICIAL_CONTAINER = "artificial-container"
    REGION = "region"
    REGION_NOIETF = "region-noietf"
    REGION_FFMPEG = "region-ffmpeg"
    REGION_FFMPEG_FIXIETF = "region-ffmpeg-fixietf"
    VERBATIM = "verbatim"
    SUBSTITUTE = "substitute"
    EXISTING = "existing"
    KEPT_FULL = "kept-full"

    @property
    def at_head(self) -> "Method":
        """Return the name that this cutter and header fix have for a clip from the very start."""
        return _AT_HEAD.get(self, self)

    @property
    def in_region(self) -> "Method":
        """Return the name that this cutter and header fix have for a clip from anywhere else."""
        return _IN_REGION.get(self, self)


_IN_REGION = {
    Method.MKVMERGE: Method.REGION,
    Method.MKVMERGE_NOIETF: Method.REGION_NOIETF,
    Method.FFMPEG: Method.REGION_FFMPEG,
    Method.FFMPEG_FIXIETF: Method.REGION_FFMPEG_FIXIETF,
}
_AT_HEAD = {region: head for head, region in _IN_REGION.items()}
