"""Gives a draft's video its bitrate. Tools compare that with the audio's, and with limits."""

from collections.abc import Sequence
from dataclasses import replace

from corpus_tasks.twins.facts import SampleFacts
from corpus_tasks.twins.scale import Scale
from corpus_tasks.twins.video_drafts import GRAIN
from synthetic import AudioTrack, Peak, VideoTrack
from synthetic.described.tracks import CODECS_WITH, AnyTrack
from synthetic.encoders import audio_encoder

PEAK_SECONDS = 2  # So long a peak holds a whole second, however a tool counts them.
_KILOBITS_OF_A_CHANNEL = 100  # This is about what lossless audio has once a tool has encoded it.
# In so short a file an encoder misses its aim by much.
_MARGIN, _MORE_KILOBITS = 1.25, 60
_LIGHT_VIDEO, _HEAVY_AUDIO = 48, 128
# These are light by default. Aiming lower gives blocks that idet takes for combing.
_LIGHT_CODECS = ("h264", "hevc")


def with_bitrates(
    tracks: Sequence[AnyTrack], facts: SampleFacts, scale: Scale
) -> tuple[AnyTrack, ...]:
    """Return the tracks with the main video heavier or lighter than the audio, as the sample's."""
    main = video = next((track for track in tracks if isinstance(track, VideoTrack)), None)
    if not video:
        return tuple(tracks)
    pictures, sound = (facts.content.packets.get((kind, 0)) for kind in ("video", "audio"))
    audio = [_kilobits(track) for track in tracks if isinstance(track, AudioTrack)]
    if pictures and sound and audio:
        if pictures.first_bytes > sound.first_bytes:
            video = _at_least(video, round(max(audio) * _MARGIN) + _MORE_KILOBITS)
        else:
            video = replace(video, kilobits=None if video.codec in _LIGHT_CODECS else _LIGHT_VIDEO)
            tracks = [_heavy(each) if isinstance(each, AudioTrack) else each for each in tracks]
    if scale.kilobits and video.codec in CODECS_WITH["peak"]:
        video = replace(video, peak=Peak(0, PEAK_SECONDS, scale.kilobits))
    elif scale.kilobits:
        video = _at_least(video, scale.kilobits)
    return tuple(video if track is main else track for track in tracks)


def _at_least(video: VideoTrack, kilobits: int) -> VideoTrack:
    # A plain pattern cannot use so many bits, and would lose them when it is encoded again.
    return replace(video, kilobits=max(video.kilobits or 0, kilobits), grain=GRAIN)


def _heavy(audio: AudioTrack) -> AudioTrack:
    has_a_rate = audio_encoder(audio.codec).kilobits and _kilobits(audio) < _HEAVY_AUDIO
    return replace(audio, kilobits=_HEAVY_AUDIO) if has_a_rate else audio


def _kilobits(track: AudioTrack) -> int:
    for_a_channel = audio_encoder(track.codec).kilobits or _KILOBITS_OF_A_CHANNEL
    return track.kilobits or for_a_channel * track.channels
