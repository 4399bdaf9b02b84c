"""Which sites a search tries first, and which a clip must keep."""

import random

from corpus_tasks.model.observation import Findings
from corpus_tasks.model.windows import Site, Topic, Window, merged
from corpus_tasks.reduce.aiming import FAULTS, Aim
from corpus_tasks.reduce.keeping import left_out, sites_to_keep
from corpus_tasks.reduce.trial import Located

BROKEN = "[h264] error while decoding MB N N"
VIDEO = Site(Topic.TRACK, Window(0, 600), "0/video")
CHANGE = Site(Topic.CHANGE, Window(129.75, 130.25), "parameter sets")


def error(at, label=BROKEN):
    return Site(Topic.DECODE_ERROR, Window(at, at + 0.3), label)


def subtitle(at):
    return Site(Topic.TRACK, Window(at - 0.001, at + 0.001), "2/subtitle")


def aim_of(*errors, detection=None):
    findings = Findings()
    for message in errors:
        findings.error(message)
    if detection:
        findings.detect(detection)
    return Aim.of(findings.observation(result=False, state=["failed"]))


def test_a_change_is_tried_for_an_error_that_no_decode_error_explains():
    aim = aim_of("[h264 @ 0x55aa11223344] error while decoding MB 3 4")
    assert aim.choose([VIDEO, CHANGE]) == [CHANGE]
    assert aim.choose([error(20), CHANGE]) == [error(20)]
    assert aim.choose([error(130.1), CHANGE]) == [CHANGE, error(130.1)]
    assert aim_of("cannot go on").choose([error(20), CHANGE]) == [error(20), CHANGE]


def test_words_about_a_change_lead_to_it_without_hiding_a_decode_error():
    assert aim_of(detection="Resolution changed").choose([error(20), CHANGE]) == [CHANGE]


def test_the_sites_to_keep_are_few_and_near_each_other():
    captions = Site(Topic.CAPTIONS, Window(10, 500))
    peak = Site(Topic.BITRATE, Window(7, 8))
    sites = [VIDEO, peak, captions, error(20), error(301), *map(subtitle, range(50, 600, 50))]
    chosen = sites_to_keep(Located(600, sites))
    assert {site.topic for site in chosen} == {Topic.DECODE_ERROR, Topic.CAPTIONS, Topic.TRACK}
    assert len(chosen) == 3
    assert all(site.window.start > 299 and site.window.end < 303 for site in chosen)


def test_what_a_clip_holds_at_any_site_is_not_kept_again():
    located = Located(600, [VIDEO, error(20), error(300), CHANGE, subtitle(50), subtitle(302)])
    assert sites_to_keep(located, [Window(299, 303)]) == [CHANGE]
    assert left_out(located, [Window(130, 135), Window(299, 301.99)]) == [
        "the packets of track 2 (subtitle), which begin at 50.0 s",
        "the change mid-stream (parameter sets) at 129.8 s",
    ]


def test_the_sites_to_keep_leave_nothing_out():
    for seed in range(200):
        dice = random.Random(seed)
        topics = sorted({*FAULTS, Topic.TRACK})
        sites = [
            Site(dice.choice(topics), Window(at, at + dice.choice((0.002, 0.3, 5, 60))), label)
            for label in dice.choices("ab", k=dice.randint(1, 30))
            for at in [dice.randrange(50_000) / 100]
        ]
        located, kept = Located(600, sites), [Window(100, 103)] * dice.randint(0, 1)
        windows = Aim(frozenset()).windows(sites_to_keep(located, kept))
        assert left_out(located, merged([*kept, *windows])) == [], seed


def test_the_one_subtitle_of_a_short_file_is_not_throughout():
    video = Site(Topic.TRACK, Window(0, 2), "0/video")
    assert sites_to_keep(Located(2, [video, subtitle(0.5)])) == [subtitle(0.5)]


def test_the_subtitle_that_is_kept_needs_the_shortest_lead_in():
    cues, keyframes = [*map(subtitle, (39.9, 58, 70.4, 86))], range(0, 600, 10)
    assert sites_to_keep(Located(600, [VIDEO, *cues], keyframes), [Window(0, 1)]) == [cues[2]]
    # One in the lead-in of a window that is kept anyway costs nothing.
    assert sites_to_keep(Located(600, [VIDEO, *cues], keyframes), [Window(89, 90)]) == [cues[3]]


def test_a_long_span_is_cut_from_a_keyframe_or_kept_by_a_site_inside_it():
    aim, captions = Aim(frozenset()), Site(Topic.CAPTIONS, Window(10, 508))
    assert aim.windows([captions], keyframes=range(0, 600, 10)) == (Window(250, 251),)
    assert aim.windows([captions, error(20)]) == aim.windows([error(20)])
    assert len(aim.windows([captions, error(550)])) == 2


def test_an_interlaced_clip_stays_mostly_so_when_a_fault_is_added():
    combed, aim = Site(Topic.INTERLACED, Window(100, 500)), aim_of(detection="Interlaced")
    windows = aim.extended([Window(300, 301)], [combed], [Window(23, 24)], range(0, 600, 10))
    assert windows == (Window(23, 24), Window(300, 305))


def test_a_span_over_the_whole_file_does_not_make_every_error_near():
    flagged, rare = Site(Topic.INTERLACED, Window(0, 600), "flagged"), error(500, "rare")
    aim = Aim(frozenset({Topic.INTERLACED, Topic.DECODE_ERROR}))
    assert aim.choose([flagged, error(20), error(500), rare]) == [flagged, rare, error(500)]
