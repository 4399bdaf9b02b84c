"""The reader on whole recorded runs of real PlexCleaner."""

import json
from functools import cache

from corpus_tasks.plexcleaner.run_folder import read_log_and_results, read_run
from tests.needs import reference_data


@cache
def run(name):
    return read_run(reference_data(f"plexcleaner/runs/{name}"))


def test_each_sample_reads_the_same_alone_and_among_many():
    alone, together = reference_data("plexcleaner/alone"), run("samples/3.22.3").observations
    rows = [row.split("\t") for row in (alone / "index.tsv").read_text().splitlines()[1:]]
    assert len(rows) == len(together) == 34
    for folder, _, name in rows:
        single = read_log_and_results(
            alone / folder / "process.log", alone / folder / "results.json"
        )
        assert single.observations == {name: together[name].model_copy(update={"tracks": ()})}


def test_the_benchmark_run_yields_the_originals_catalog_without_its_faults():
    catalog = json.loads(reference_data("plexcleaner/original/full-catalog.json").read_text())
    observations = run("benchmark/3.21.0").observations
    assert len(catalog["files"]) == len(observations) == 20
    uncut = {"Verify": "Verify detected non-monotonic DTS timestamps"}
    for entry in catalog["files"]:
        entry["state"] = [state for state in entry["state"] if state != "None"]
        entry["detections"] = [uncut.get(name, name) for name in entry["detections"]]
        seen = observations[entry.pop("file")].model_dump(mode="json")
        assert seen["tracks"][:1] == entry.pop("tracks")[:1]
        del entry["verify_errors"]
        assert {field: seen[field] for field in entry} == entry


def test_long_files_have_the_shapes_of_their_short_counterparts():
    long, short = run("benchmark/3.21.0").observations, run("samples/3.22.3").observations
    assert all(long[name].error_shapes == short[name].error_shapes for name in long)
    # One has its damage near enough to the start for ffprobe to see; one has its index moved.
    differing = {name for name in long if long[name].warnings != short[name].warnings}
    assert differing == {"Audio-Deep.mkv", "Many-Tracks.mkv"}


def test_an_older_version_differs_where_it_behaved_differently():
    old, new = run("samples/3.20.33").observations, run("samples/3.22.3").observations
    assert {name for name in new if old[name].state != new[name].state} == {"Audio-Dts.mkv"}
    assert {name for name in new if old[name].warnings != new[name].warnings} == {"Audio-Dts.mkv"}
    assert old["Timestamps-Deep.mkv"].decode_subtypes == ("DTS-NonMonotonic",)
    assert old["Two-Sites.mkv"] == new["Two-Sites.mkv"]


def test_a_run_tells_its_build_its_times_and_all_tracks():
    recorded = run("samples/3.22.3")
    assert recorded.application == "PlexCleaner : 3.22.3.0 (Debug)"
    assert (recorded.tools["FfMpeg"], recorded.tools["SevenZip"]) == ("8.1.2", "26.02")
    assert (recorded.build_info.version, recorded.build_info.mode) == ("3.22.3", "quick")
    assert recorded.build_info.image_id.startswith("sha256:")
    assert 1.0 < recorded.seconds["Cover-Art.mkv"] < 1.1
    kinds = [track.type for track in recorded.observations["Many-Tracks.mkv"].tracks]
    assert kinds == ["Video", *["Audio"] * 5, "Subtitle"]


def test_public_media_leave_no_path_and_no_description_in_their_observations():
    recorded = run("public-media/3.22.3")
    assert (len(recorded.observations), recorded.incomplete) == (26, {})
    for name, observation in recorded.observations.items():
        text = observation.model_dump_json()
        for private in (name.rpartition(".")[0], "/Test", ".tmp", "Duration", "Stream #", "0x5"):
            assert private not in text
    classes = recorded.observations["musicmeta_elephant.asf"].decode_subtypes
    assert classes == ("Container-Unsupported",)
