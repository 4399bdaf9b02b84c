"""A disk that fills, a store that is damaged, and samples that are read-only or do not stay put."""

import shutil
import sqlite3
from contextlib import closing
from random import Random

import pytest

from tests.drills import aftermath
from tests.drills.scenes import tripwire


@pytest.mark.parametrize(
    ("task", "step"),
    [
        pytest.param("catalog", "open .*/lock$", id="lock"),
        pytest.param("catalog", "open .*/scratch/.*/media/", id="copy"),
        pytest.param("catalog", r"open .*\.stderr$", id="subject"),
        pytest.param("catalog", "open .*/full/", id="catalog"),
        pytest.param("reduce", "open .*/scratch/.*partial", id="cut"),
        pytest.param("reduce", "open .*/reduced/", id="clip"),
        pytest.param("snapshot", "open .*/snapshots/", id="snapshot"),
        pytest.param("accept", "open .*/workspace/[^/]*$", id="baseline"),
    ],
)
def test_a_disk_that_fills(scenes, small_disk, task, step):
    scene = scenes[task]
    workspace = scene.enter(small_disk / "workspace")
    workspace.prefix = tripwire("fill", at=step)
    output = workspace.doit(*scene.words, expect=2)
    assert "[tripped]" in output
    assert "Free some space" in next(line for line in output.splitlines() if "error:" in line)
    (small_disk / "filler").unlink()
    scene.require_recovery(workspace)


def test_a_store_that_fills_in_mid_run(scenes, small_disk, tmp_path):
    """Scratch is elsewhere, and frees nothing here."""
    scene = scenes["catalog"]
    workspace = scene.enter(small_disk / "workspace")
    (roomy := tmp_path / "raw").mkdir()
    shutil.move(workspace / ".corpus/raw", roomy)
    (workspace / ".corpus/raw").symlink_to(roomy / "raw")
    with (workspace / "corpus.toml").open("a") as settings:
        settings.write(f'[paths]\nscratch = "{tmp_path}/scratch"\n')
    workspace.prefix = tripwire("fill", at="start", number=2)
    output = workspace.doit(*scene.words, expect=2)
    assert output.count("store-1.sqlite") == 1, output
    assert "Free some space" in output
    (small_disk / "filler").unlink()
    shutil.copyfile(scene.frozen / "corpus.toml", workspace / "corpus.toml")
    scene.require_recovery(workspace, repeats=0)


def test_gc_frees_a_disk_that_is_full(scenes, small_disk):
    scene = scenes["gc"]
    workspace = scene.enter(small_disk / "workspace")
    workspace.prefix = tripwire("fill")
    assert "Removed the snapshot" in workspace.doit(*scene.words)
    scene.require_recovery(workspace, repeats=0)


def truncate(path, random):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def overwrite(path, random):
    """In the middle, and where there is data: a database has much free space."""
    content = bytearray(path.read_bytes())
    at = random.choice([at for at in range(len(content) // 3, len(content)) if content[at]])
    content[at : at + 2000] = random.randbytes(len(content[at : at + 2000]))
    path.write_bytes(content)


def change_a_hash(path, random):
    """SQLite cannot notice this, and the catalog would name the wrong content."""
    with closing(sqlite3.connect(path)) as database:
        query = "SELECT signed FROM digests WHERE name = ?"
        (signed,) = database.execute(query, [b"full/new.mkv"]).fetchone()
    wrong = signed[:-8] + random.randbytes(4).hex()
    path.write_bytes(path.read_bytes().replace(signed.encode(), wrong.encode()))


@pytest.mark.parametrize("damage", [truncate, overwrite, change_a_hash])
def test_a_damaged_store(scenes, tmp_path, damage):
    scene = scenes["reduce"]
    workspace = scene.enter(tmp_path / "workspace")
    workspace.doit("catalog:full")
    with closing(sqlite3.connect(store := workspace / ".corpus/store-1.sqlite")) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    damage(store, Random(1))
    scene.require_recovery(workspace, repeats=0)


def test_damaged_raw_outputs_are_made_again_and_never_read(scenes, tmp_path):
    scene, random = scenes["reduce"], Random(1)
    workspace = scene.enter(tmp_path / "workspace")
    for part in workspace.root.glob(".corpus/store-*"):
        part.unlink()

    def make_a_file(output):
        shutil.rmtree(output)
        output.write_text("not a folder")

    damages = [
        lambda output: (output / "command.stdout").write_text("found: invented\n"),
        lambda output: (output / "command.stdout").unlink(),
        lambda output: truncate(output / "run.json", random),
        make_a_file,
    ]
    outputs = sorted(log.parent for log in workspace.root.glob(".corpus/raw/??/*/command.stdout"))
    for damage, output in zip(random.sample(damages, 4) * 2, outputs, strict=False):
        damage(output)
    assert scene.require_recovery(workspace, repeats=len(outputs)) >= len(workspace.entries())


def test_read_only_samples_say_how_to_keep_the_catalog_elsewhere(scenes, tmp_path, mount):
    scene = scenes["catalog"]
    workspace = scene.enter(tmp_path / "workspace")
    mount("--bind", "-o", "ro", workspace / "full", workspace / "full")
    advice = 'catalog = "catalog.json"'
    assert not workspace.runs(expect=2)
    assert f"Put {advice} under [paths] in corpus.toml" in workspace.output
    scene.require_nothing_lost(workspace)
    with (workspace / "corpus.toml").open("a") as settings:
        settings.write(f"[paths]\n{advice}\n")
    workspace.doit()
    now, undisturbed = aftermath.visible(workspace), scenes["reduce"].after
    assert now["catalog.json"] == undisturbed["full/catalog.json"]
    assert now["reduced/catalog.json"] == undisturbed["reduced/catalog.json"]


COMPLAINT = "echo write: No space left on device"


def test_words_alone_are_no_full_disk(workspace):
    workspace.use_tool(COMPLAINT).add("No space left on device.mkv", "x")
    workspace.doit()
    assert list(workspace.entries()) == ["No space left on device.mkv"]


def test_a_subject_that_fills_a_disk_and_clears_up_is_not_catalogued(workspace, small_disk):
    fill = 'said=$(cat /dev/zero 2>&1 > "$1.big"); rm "$1.big"; echo "$said"'
    workspace.use_tool(fill, f'[paths]\nscratch = "{small_disk}"').add("a.mkv", "x")
    assert "is full" in workspace.doit(expect=2)
    assert not workspace.entries()
