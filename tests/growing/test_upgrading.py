import shutil

from corpus_tasks import open_corpus
from corpus_tasks.engine.store import Store
from corpus_tasks.model.catalog import Entry, parse, render_entry
from synthetic import FIXTURES

# The part of an entry's key that release 0.2.0 gave the reading of the logging tool's output.
RELEASED = "630bf56e4e79fc0a3f3cfdbb"


def as_released_without_raw_output(workspace):
    shutil.rmtree(workspace / ".corpus/raw", ignore_errors=True)
    (workspace / ".corpus/stamp.json").unlink(missing_ok=True)
    store = Store(workspace / ".corpus")
    for name, result in store.current("entry").items():
        content, build, _, generation = result.key.split()
        text = render_entry(parse(Entry, result.value, name).model_copy(update={"traits": ()}))
        store.delete("entry", name)
        key = f"{content} {build} {RELEASED} {generation}"
        store.commit("entry", name, result._replace(key=key, value=text))
    store.close()


def test_an_entry_whose_output_is_gone_gains_traits_without_a_run_unless_patterns_change(
    workspace, media
):
    workspace.use_tool().add("a.mkv", media(FIXTURES["clean"].recipe))
    workspace.doit("catalog:full")
    as_released_without_raw_output(workspace)
    assert not workspace.runs("catalog:full")
    assert {"h264", "progressive"} <= {*workspace.entries()["a.mkv"]["traits"]}

    as_released_without_raw_output(workspace)
    workspace.use_tool(settings="warnings = ['^warning: (.+)']\n")
    assert workspace.runs("catalog:full") == {"a.mkv": 1}


def test_an_entry_whose_output_is_gone_outlasts_a_later_upgrade_too(workspace, media, monkeypatch):
    workspace.use_tool().add("a.mkv", media(FIXTURES["clean"].recipe))
    with monkeypatch.context() as earlier:
        earlier.setattr("corpus_tasks.subjects.build_spec.source_key", lambda *_: "other source")
        open_corpus(workspace.root).catalog()
    shutil.rmtree(workspace / ".corpus/raw")
    assert not workspace.runs("catalog:full")
