"""What PlexCleaner is asked to do, and what the real one does wherever PLEXCLEANER_IMAGE is set."""

import os
import pickle
import subprocess
from functools import partial
from pathlib import Path

import pytest

from corpus_tasks.engine.docker.images import find_image
from corpus_tasks.engine.docker.launcher import DockerLauncher
from corpus_tasks.engine.files import clone
from corpus_tasks.engine.launcher import View
from corpus_tasks.engine.sandbox import run_on_copy
from corpus_tasks.engine.supervision import Limits
from corpus_tasks.errors import Incomplete, Unavailable
from corpus_tasks.plexcleaner.programs import FolderRun, PluginRun
from corpus_tasks.plexcleaner.settings import regression_settings
from corpus_tasks.plexcleaner.subject import IMAGE_EXECUTABLE, DefaultSettings, PlexCleaner
from tests.needs import need_tools

VIEW = View(Path("/media"), Path("/out"), Path("/config"), "a.mkv")


@pytest.mark.parametrize("quick", [True, False])
def test_the_command_line(quick):
    subject = pickle.loads(pickle.dumps(PlexCleaner("pc", b"mine", quick)))
    (step,) = subject.steps(VIEW)
    assert " ".join(step.argv) == (
        "pc process --settingsfile=/config/PlexCleaner.json --logfile=/out/PlexCleaner_process.log "
        "--mediafiles=/media --loglevel Debug --resultsfile=/out/Results_process.json"
    ) + (" --testsnippets" if quick else "")
    assert subject.config == {"PlexCleaner.json": b"mine"}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    if not (reference := os.environ.get("PLEXCLEANER_IMAGE")):
        pytest.skip("PLEXCLEANER_IMAGE does not name an image of PlexCleaner")
    launcher = DockerLauncher(find_image(reference, refresh=False, progress=print).id, "live-test")
    scratch = tmp_path_factory.mktemp("scratch")

    def run(program, file, name="a.mkv"):
        with run_on_copy(
            program, launcher, partial(clone, file), name=name, scratch=scratch, limits=Limits(300)
        ) as raw:
            return program.read(raw)

    return run


@pytest.fixture(scope="module")
def sample(run, tmp_path_factory):
    need_tools("ffmpeg")
    path = tmp_path_factory.mktemp("media") / "tagged.mkv"
    recipe = (
        "ffmpeg -v error -f lavfi -i color=s=160x120:d=2 -f lavfi -i sine=d=2 "
        "-c:v libx264 -c:a ac3 -metadata title=Private"
    )
    subprocess.run([*recipe.split(), path], check=True)
    return path


@pytest.fixture(scope="module")
def subject(run, sample):
    defaults = run(DefaultSettings(IMAGE_EXECUTABLE), sample)
    return PlexCleaner(IMAGE_EXECUTABLE, regression_settings(defaults))


def test_live_a_file_reads_the_same_under_another_name_and_in_a_folder_run(run, sample, subject):
    observation = run(subject, sample)
    assert {"ClearedTags", "Verified"} <= set(observation.state)
    assert "Tags" in observation.detections
    assert [track.type for track in observation.tracks] == ["Video", "Audio"]
    assert "Private" not in observation.model_dump_json()
    name = "-Motion detected : é's.mkv"
    together = run(FolderRun(subject, threads=2), sample, name)
    assert together.observations == {name: observation}
    assert "FfMpeg" in together.tools


def test_live_a_file_that_is_not_media(run, subject):
    observation = run(subject, Path(__file__))
    assert (observation.result, observation.failed_operation) == (False, "GetMediaProps")


def test_live_refusals_are_quoted(run, sample, subject):
    with pytest.raises(Unavailable, match="settings file"):
        run(PlexCleaner(IMAGE_EXECUTABLE, b"{}"), sample)
    with pytest.raises(Incomplete, match="Failed to load plugin"):
        run(PluginRun(subject, "Broken", b"not an assembly"), sample)
