"""`doit doctor`: a fit machine passes, and each check has a machine on which it fails."""

import json
import os
import re
import shutil
import subprocess

import pytest

from corpus_tasks.subjects.probe.subject import TOOLS
from tests.filesystems import mounted, need_root, sh
from tests.needs import unavailable
from tests.workspaces import Workspace


def doctor(workspace, *failing, options=()):
    """The checks by name, once it is certain that just these failed, each with a cure."""
    file = workspace.log.with_name("verdict.json")
    workspace.output = workspace.doit("doctor", "--json", file, *options, expect=int(bool(failing)))
    verdict = json.loads(file.read_text())
    assert verdict["checks_failed"] == [*failing], workspace.output
    assert verdict["verdict"] == ("fail" if failing else "pass")
    checks = {check["name"]: check for check in verdict["checks"]}
    for name in failing:
        assert checks[name]["findings"]
        assert f"cure: {checks[name]['cure']}" in workspace.output
    return checks


def stand_in(workspace, name, script):
    """Puts a program first on PATH. `$REAL` is the one that it hides."""
    program = workspace.root.parent / "bin" / name
    program.parent.mkdir(exist_ok=True)
    program.write_text(f"#!/bin/sh\nREAL='{shutil.which(name)}'\n{script}\n")
    program.chmod(0o755)
    workspace.env["PATH"] = f"{program.parent}:{os.environ['PATH']}"


def test_a_fit_machine_passes_and_is_left_as_it_was(workspace):
    workspace.add("a.mkv", "a sample")
    before = workspace.contents(".")
    checks = doctor(workspace)
    assert checks["round-trip"]["outcome"] == checks["samples"]["outcome"] == "pass"
    new = {str(path.relative_to(workspace.root)) for path in workspace.root.rglob("*")}
    new -= {*before, "full", ".corpus"}
    every_runs = (".corpus/store", ".corpus/ballast", "__pycache__")
    assert {name for name in new if not name.startswith(every_runs)} == {".corpus/lock"}
    assert before.items() <= workspace.contents(".").items()


def test_broken_settings_and_missing_tools_do_not_stop_the_other_checks(workspace):
    workspace.configure("[subjet]")
    workspace.env["PATH"] = str(workspace / "nowhere")
    checks = doctor(workspace, "settings", "tools")
    assert "Did you mean 'subject'" in checks["settings"]["findings"][0]
    assert "mkvmerge is not on PATH" in workspace.output
    assert checks["round-trip"]["summary"] == "needs tools"
    assert checks["storage-writable"]["outcome"] == "pass"


def test_an_old_ffmpeg_and_a_broken_tool(workspace):
    stand_in(workspace, "ffmpeg", "echo 'ffmpeg version 4.4.2-0ubuntu0'")
    stand_in(workspace, "mkvinfo", "echo 'no libebml' >&2; exit 127")
    assert doctor(workspace, "tools")["tools"]["findings"] == [
        "ffmpeg is 4.4, and 5.1 is the oldest that works.",
        "mkvinfo does not work: no libebml.",
    ]


def test_a_missing_encoder_and_output_that_no_longer_parses(workspace):
    stand_in(
        workspace,
        "ffmpeg",
        'case "$*" in\n'
        '*-encoders*) "$REAL" "$@" | grep -v libx265;;\n'
        '*corpus-sample*) { "$REAL" "$@" 2>&1 >&3 | sed "s/error while/trouble/I" >&2; } 3>&1;;\n'
        '*) exec "$REAL" "$@";; esac',
    )
    checks = doctor(workspace, "encoders", "round-trip")
    assert checks["encoders"]["findings"] == ["ffmpeg has no libx265 encoder"]
    assert "without Decode-Generic" in checks["round-trip"]["findings"][0]


def test_an_ffmpeg_that_crashes_on_captioned_hevc(workspace):
    """The stand-in does what 6.1.2 does. A/53 captions are marked GA94."""
    stand_in(
        workspace,
        "ffmpeg",
        'for word; do case "$word" in file:*.hevc)\n'
        'grep -qs GA94 "${word#file:}" && kill -SEGV $$;; esac; done; exec "$REAL" "$@"',
    )
    assert doctor(workspace, "decoders")["decoders"]["findings"] == [
        "ffmpeg itself crashes (signal 11) on HEVC video with closed captions"
    ]


def test_a_command_whose_patterns_no_longer_match(workspace):
    workspace.use_tool().add("a.mkv", "FAULT-one")
    workspace.doit()
    assert doctor(workspace)["round-trip"]["notes"] == []
    tool = workspace / "tool.sh"
    tool.write_text(tool.read_text().replace("found: ", "spotted: "))
    doctor(workspace, "round-trip")


def test_bad_inputs_are_named_but_not_in_ci(workspace):
    (workspace / "full/Holiday.mkv").symlink_to("/not/mounted.mkv")
    workspace.rules(skip={"Holiday.mkv": {}})
    (workspace / "reduced").symlink_to("full")
    doctor(workspace, "samples", "rules", "storage-separate")
    assert "full/Holiday.mkv cannot be read" in workspace.output
    workspace.env["CI"] = "true"
    checks = doctor(workspace, "samples", "rules", "storage-separate")
    assert "Holiday" not in workspace.output + json.dumps(checks)


def test_storage_that_hangs_is_given_up_on(workspace):
    """A FUSE mount that nothing serves hangs every call, as a dead NFS server does."""
    need_root()
    if not os.path.exists("/dev/fuse"):
        unavailable("there is no /dev/fuse")
    point = workspace / "full"
    with open("/dev/fuse", "r+b", buffering=0) as device:
        options = "fd=0,rootmode=40000,user_id=0,group_id=0"
        subprocess.run(
            ["mount", "-ict", "fuse", "-o", options, "x", point], stdin=device, check=True
        )
        try:
            checks = doctor(workspace, "storage-answers", options=("--deadline", "2"))
        finally:
            device.close()
            sh("umount", "-l", point)
    assert checks["storage-answers"]["findings"] == ["full/: no answer within 2 s"]
    assert checks["storage-room"]["summary"] == "needs storage-answers"


def test_a_read_only_collection_and_a_sample_too_large_for_scratch(workspace):
    with workspace.add("huge.mkv", "").open("wb") as sparse:
        sparse.truncate(shutil.disk_usage(workspace.root).free + (8 << 30))
    with mounted(workspace / "reduced", "-t", "tmpfs", "-o", "ro,size=200m", "tmpfs"):
        checks = doctor(workspace, "storage-writable", "storage-room")
    assert checks["storage-writable"]["findings"] == ["reduced/: Read-only file system"]
    assert checks["storage-room"]["findings"][0].startswith(".corpus/ has")


def test_another_users_files_and_a_wrong_clock(workspace):
    need_root()
    os.chown(workspace.add("a.mkv", "a clip", "reduced"), 4321, 4321)
    dodo = workspace / "dodo.py"
    dodo.write_text("import time\ntime.time = lambda t=time.time: t() + 600\n" + dodo.read_text())
    checks = doctor(workspace, "storage-owned", "storage-clock")
    assert "user 4321" in checks["storage-owned"]["findings"][0]
    assert "600 s behind" in checks["storage-clock"]["findings"][0]


def test_being_unable_to_reflink_is_advice(tmp_path):
    with mounted(tmp_path / "memory", "-t", "tmpfs", "-o", "size=200m", "tmpfs") as point:
        check = doctor(Workspace(point / "workspace").use_tool())["reflink"]
    assert check["outcome"] == "skipped"
    assert "copied in full" in check["notes"][0]


def test_btrfs_can_reflink(btrfs):
    assert doctor(Workspace(btrfs / "workspace").use_tool())["reflink"]["outcome"] == "pass"


def test_zfs_is_tried_for_real_and_left_as_it_was(workspace, zfs_pool):
    dataset, folder = zfs_pool.create("media")
    workspace.use_tool(settings=f"[snapshots]\ndataset = '{dataset}'")
    assert "not on ZFS" in doctor(workspace, "zfs")["zfs"]["findings"][0]
    (workspace / "full").rmdir()
    (workspace / "full").symlink_to(folder)
    before = zfs_pool.names()
    assert doctor(workspace)["zfs"]["outcome"] == "pass"
    refusal = "[ $1 = clone ] && { echo 'cannot create: permission denied' >&2; exit 1; }"
    stand_in(workspace, "zfs", f'{refusal}\nexec "$REAL" "$@"')
    assert "permission denied" in doctor(workspace, "zfs")["zfs"]["findings"][0]
    assert zfs_pool.names() == before


def test_no_engine(workspace):
    workspace.configure("[subject]\nimage = 'absent:1'")
    workspace.env["DOCKER_HOST"] = f"unix://{workspace.root}/no.sock"
    assert doctor(workspace, "engine")["round-trip"]["summary"] == "needs engine"


def test_an_absent_image_is_not_pulled(workspace, docker_engine):
    workspace.configure("[subject]\nimage = 'localhost/corpus-tasks-absent:1'")
    doctor(workspace, "image")
    assert "pulling" not in workspace.output


def test_an_image_with_ffmpeg_taken_out(workspace, images):
    name = images.make([tool for tool in TOOLS if tool != "ffmpeg"])
    workspace.configure(f"[subject]\nimage = '{name}'")
    checks = doctor(workspace, "round-trip")
    assert re.search("cannot start ffmpeg|exec ffmpeg failed", checks["round-trip"]["findings"][0])
    assert not (workspace / "corpus.lock").exists()
    assert not images.is_pinned(images.id_of(name))
    assert images.containers(name) == []


def test_the_pinned_image_is_tried_too(workspace, images):
    name = images.make(files={"/tool": "#!/bin/sh\nexit 0"})
    command = "kind = 'command'\ncommand = ['/tool', '{file}']"
    workspace.configure(f"[subject]\nimage = '{name}'\n{command}")
    pin = {"image": {"reference": name, "id": images.id_of(images.make())}}
    (workspace / "corpus.lock").write_text(json.dumps(pin))
    assert "cannot start /tool" in doctor(workspace, "round-trip")["round-trip"]["findings"][0]
    pin["image"]["id"] = "sha256:" + "0" * 64
    (workspace / "corpus.lock").write_text(json.dumps(pin))
    assert "is gone" in doctor(workspace, "image")["image"]["findings"][0]


@pytest.mark.skipif("PLEXCLEANER_IMAGE" not in os.environ, reason="PLEXCLEANER_IMAGE is not set")
def test_plexcleaner(workspace):
    image = os.environ["PLEXCLEANER_IMAGE"]
    workspace.configure(f"[subject]\nkind = 'plexcleaner'\nimage = '{image}'")
    assert doctor(workspace)["round-trip"]["outcome"] == "pass"
