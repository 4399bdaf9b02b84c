"""A recorded run of PlexCleaner becomes the catalog."""

import json
import os
import shlex
import shutil
import subprocess
import tarfile

import pytest

from corpus_tasks.model.layout import Layout
from corpus_tasks.plexcleaner.run_folder import LOG_NAME, RESULTS_NAME
from corpus_tasks.plexcleaner.subject import IMAGE_EXECUTABLE
from corpus_tasks.tasks.init import init
from tests.needs import reference_data

# It writes PlexCleaner's log and results, with the state that each file's text names.
PROGRAM = """#!/bin/sh
for word; do case $word in
  --settingsfile=*) settings=${word#*=};; --logfile=*) log=${word#*=};;
  --resultsfile=*) results=${word#*=};; --mediafiles=*) media=${word#*=};;
esac; done
if [ $1 = defaultsettings ]; then
  echo '{"ToolsOptions": {}, "ProcessOptions": {}, "VerifyOptions": {}}' > $settings; exit
fi
say() { echo "12:00:00 [INF] <1> $1" >> $log; }
say 'Starting "ProcessFiles", processing some files ...'
for file in $media/*; do
  say "\\"ProcessFiles\\" (0.00%) Before : \\"$file\\""
  say "\\"ProcessFiles\\" (100.00%) After : \\"$file\\""
  entry='{"OriginalFileName": "%s", "Result": true, "Modified": false, "State": "%s"}'
  entries="$entries${entries:+,}$(printf "$entry" $file "$(cat $file)SUFFIX")"
done
versions='{"Application": "PlexCleaner : VERSION (Debug)", "Tools": []}'
printf '{"Versions": %s, "Results": {"Results": [%s]}}' "$versions" "$entries" > $results
"""


def program(version, suffix=""):
    return PROGRAM.replace("VERSION", version).replace("SUFFIX", suffix)


def image_of(images, version, suffix=""):
    files = {IMAGE_EXECUTABLE: program(version, suffix)}
    return images.make(("sh", "cat"), files=files, labels={"version": version})


@pytest.fixture
def version():
    """One that no other image on the engine has."""
    return f"3.22.{int(os.urandom(4).hex(), 16)}"


@pytest.fixture
def run(workspace, tmp_path, version):
    """The folder of a run over seven samples, by an image that is gone."""
    workspace.configure('[subject]\nkind = "plexcleaner"\nimage = "tool:develop"')
    for number, state in enumerate(["ReMuxed"] * 6 + ["VerifyFailed"]):
        workspace.add(f"{number}.mkv", state)
    (folder := tmp_path / "a run").mkdir()
    options = [f"--logfile={LOG_NAME}", f"--resultsfile={RESULTS_NAME}"]
    argv = ["sh", "-c", program(version), "", "process", f"--mediafiles={workspace / 'full'}"]
    subprocess.run([*argv, *options], cwd=folder, check=True)
    info = {"Version": version, "Image": "tool:develop", "ImageId": "sha256:" + "0" * 64}
    (folder / "buildinfo.json").write_text(json.dumps(info))
    return folder


def subject_runs(workspace):
    return len(list((workspace / ".corpus/raw").rglob(RESULTS_NAME)))


def test_a_lost_image_is_named_and_the_offered_one_keeps_the_import(
    workspace, images, run, version
):
    assert f"--image tool:{version}`" in workspace.doit("import", run)
    alike = image_of(images, version)
    said = workspace.doit("import", run)
    assert "is not here" in said
    assert "doit import RUN --image" in workspace.doit(expect=2)

    _, *offered = shlex.split(said.split("`")[-2])
    assert offered[-1] == alike
    workspace.doit(*offered)
    assert json.loads((workspace / "corpus.lock").read_text())["image"]["id"] == images.id_of(alike)
    assert [entry["imported"] for entry in workspace.entries().values()] == [True] * 7
    workspace.doit("catalog:full")
    assert subject_runs(workspace) == 4


@pytest.mark.parametrize(
    ("change", "cause"),
    [(("9", ""), "the run was made with"), (("", ", Repaired"), "it gains state: Repaired")],
)
def test_an_image_that_differs_takes_no_import(workspace, images, run, version, change, cause):
    other = image_of(images, version + change[0], change[1])
    assert cause in workspace.doit("import", run, "--image", other, expect=2)
    assert not (workspace / "corpus.lock").exists()
    assert not (workspace / "full/catalog.json").exists()


def test_a_refused_image_leaves_an_earlier_import(workspace, images, run, version):
    workspace.doit("import", run)
    before = [(workspace / name).read_bytes() for name in ("corpus.lock", "full/catalog.json")]
    broken = images.make(("sh",), files={IMAGE_EXECUTABLE: "#!/bin/sh\nexit 1"})
    for other in (broken, image_of(images, version, ", Repaired")):
        workspace.doit("import", run, "--image", other, expect=2)
    assert [(workspace / n).read_bytes() for n in ("corpus.lock", "full/catalog.json")] == before
    assert workspace.doit("catalog:full").startswith("Up to date: 7 samples")


def test_the_trial_takes_a_sample_that_behaved_unlike_the_rest(workspace, images, run, version):
    blind = program(version).replace("$(cat $file)", "ReMuxed")
    other = images.make(("sh", "cat"), files={IMAGE_EXECUTABLE: blind})
    assert "6.mkv differently" in workspace.doit("import", run, "--image", other, expect=2)


def test_an_image_that_is_here_needs_no_word(workspace, images, run, version):
    info = {"Version": version, "ImageId": images.id_of(image_of(images, version))}
    (run / "buildinfo.json").write_text(json.dumps(info))
    assert "--image" not in workspace.doit("import", run)


@pytest.fixture
def from_the_scripts(workspace, tmp_path):
    """A corpus with a catalog of the scripts', on a machine with no engine."""
    with tarfile.open(reference_data("plexcleaner/samples.tar.gz")) as archive:
        archive.extractall(tmp_path, filter="data")
    shutil.copytree(tmp_path / "samples", workspace / "full", dirs_exist_ok=True)
    workspace.add("catalog.json", reference_data("plexcleaner/original/full-catalog.json"))
    list(init(Layout(workspace.root)))
    workspace.env["DOCKER_HOST"] = f"unix://{tmp_path}/no.sock"
    return workspace


def test_a_recorded_run_becomes_the_catalog_without_a_run(from_the_scripts):
    workspace, run = from_the_scripts, reference_data("plexcleaner/runs/samples/3.22.3")
    assert "Imported 34 observations" in workspace.doit("import", str(run))
    entries, recorded = workspace.entries(), json.loads((run / "buildinfo.json").read_text())
    assert all(entry["imported"] for entry in entries.values())
    assert entries["Lavf-Tags.mkv"]["state"] == ["ClearedTags", "ReMuxed", "Verified"]
    assert workspace.catalog()["build"]["digest"] == recorded["ImageId"]
    assert workspace.catalog()["tools"]["FfMpeg"] == "8.1.2"
    assert (workspace / "set-aside/full/catalog.json").exists()
    assert workspace.doit("catalog:full").startswith("Up to date: 34 samples")

    workspace.add("Clean.mkv", "other bytes")
    assert " ".join(workspace.doit("status", "catalog:full").split()).endswith(
        "catalog Clean.mkv the sample changed"
    )


def test_a_run_in_another_mode_is_not_imported(from_the_scripts):
    from_the_scripts.configure('[subject]\nkind = "plexcleaner"\nmode = "full"')
    run = reference_data("plexcleaner/runs/samples/3.22.3")
    assert 'Set mode = "quick"' in from_the_scripts.doit("import", str(run), expect=2)
    assert not (from_the_scripts / "corpus.lock").exists()
