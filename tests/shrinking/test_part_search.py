"""The search keeps what a bug needs and what that is decoded from, in few runs."""

import pytest

from corpus_tasks.media.dropping.parts import Part, PartKind
from corpus_tasks.reduce.part_search import PartSearch

TRACKS = [Part(PartKind.TRACK, number, 50, number) for number in range(6)]
FONTS = [Part(PartKind.ATTACHMENT, number, 9000) for number in range(32)]
TITLE = Part(PartKind.TAGS, "title", 8)


def search_for(needed, parts):
    """Return a search whose bug needs these parts, and the list of what it has tried."""
    tried, whole = [], 200 + sum(part.size for part in parts)

    def judge(dropped):
        tried.append(dropped)
        return whole - sum(part.size for part in dropped) if dropped.isdisjoint(needed) else None

    return PartSearch(whole, judge), tried


@pytest.mark.parametrize(
    ("needed", "most_runs"),
    [
        ([TRACKS[-1]], 1),
        ([TRACKS[1]], 8),
        ([TRACKS[-1], FONTS[20]], 14),
        ([*TRACKS[:2], TITLE], 18),
    ],
)
def test_all_else_is_dropped(needed, most_runs):
    search, tried = search_for(needed, every := [*TRACKS, *FONTS, TITLE])
    assert search.drop_parts(TRACKS, [*FONTS, TITLE])
    assert {*every} - search.dropped == {*needed}
    assert len(tried) == len({*tried}) <= most_runs


def test_a_dropper_that_loses_the_bug_is_given_up_at_once():
    tried = []
    assert not PartSearch(10**6, tried.append).drop_parts(TRACKS, FONTS)
    assert len(tried) == 3


@pytest.mark.parametrize("gop", [1, 12, 500])
@pytest.mark.parametrize("at", [0, 5, 130, 255])
def test_a_packet_keeps_only_those_that_it_is_decoded_from(gop, at):
    packets = [Part(PartKind.PACKET, n, 1000, 0, keyframe=n % gop == 0) for n in range(256)]
    search, tried = search_for([packets[at]], packets)
    search.drop_packets([packets])
    kept, needed = {*packets} - search.dropped, {*packets[at - at % gop : at + 1]}
    assert needed <= kept
    assert len(kept) <= len(needed) * 1.2
    assert len(tried) <= 24
    for dropped in tried:
        orphans = [p for p in packets if p not in dropped and not p.keyframe]
        assert all(packets[packet.key - 1] not in dropped for packet in orphans)
