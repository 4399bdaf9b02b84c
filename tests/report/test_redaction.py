import json
import os
import re
import subprocess
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_tasks.messages import Message, joined
from corpus_tasks.model.verdict import Check, Outcome, Verdict
from corpus_tasks.report.junit import junit
from corpus_tasks.report.markdown import markdown
from corpus_tasks.report.redaction import Redactor
from tests.check.test_anchor import add, keep_as_broken
from tests.gate import on
from tests.workspaces import SETTINGS

FILM = "Family Trips/Lisbon 2019.mkv"
PRIVATE = re.compile("Family|Trips|Lisbon|holiday|Wedding")


def test_an_id_cannot_be_had_without_the_secret():
    assert Redactor("one").word(FILM) != Redactor("two").word(FILM)
    assert Redactor("one").word(f"reduced/{FILM}") == f"reduced/{Redactor('one').id_of(FILM)}"


@given(st.binary(max_size=30).map(lambda raw: raw.decode(errors="surrogateescape")))
def test_only_what_is_marked_or_known_gets_through(odd):
    redact, private = Redactor("salt", {"Verified"}), f"{odd}QQQ"
    message = Message("{file}: gains {word}, {other}", file=private, word="Verified", other=private)
    hidden = redact.word(private)
    assert (
        redact(joined("; ", [message, private])) == f"{hidden}: gains Verified, {hidden}; {hidden}"
    )
    assert "QQQ" not in hidden
    assert redact(f"cannot open {private}") is None


@given(st.text(st.characters()))
def test_any_text_stays_text_in_xml_and_markdown(text):
    def verdict(text):
        check = Check(name="c", outcome=Outcome.FAIL, summary=text, findings=[text], cure=text)
        return Verdict.of("check", [check])

    suite = ElementTree.fromstring(junit(verdict(text))).find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("1", "1")
    page = markdown(verdict(f"[a](b) <i> | {text}"))
    assert page.count(b"\n") == markdown(verdict("x")).count(b"\n")
    assert rb"\[a\](b) &lt;i&gt; \|" in page


def test_under_ci_no_name_reaches_any_output(accepted):
    accepted.use_tool('n=${1##*/}; echo "found: title ${n%.*}"; echo "error: bad ${n%.*}"')
    accepted.remove("reduced/holiday.mkv", "full/holiday.mkv")
    accepted.rules(skip={"Wedding.mkv": {"reason": "lost"}})
    accepted.env["CI"] = "true"
    assert "behaviour" in accepted.check("--junit", "j.xml", "--markdown", "m.md", expect=1)
    files = [(accepted / name).read_text() for name in ("j.xml", "m.md", "../verdict.json")]
    assert not PRIVATE.search("".join([accepted.output, *files]))
    first = accepted.findings("behaviour")
    assert all(first.partition(":")[0] in text for text in files)

    accepted.remove(".corpus")
    accepted.check(expect=1)
    assert accepted.findings("behaviour") == first
    assert FILM in accepted.doit("check", "--show-names", expect=1)
    accepted.env.clear()
    assert FILM in accepted.doit("status", first.partition(":")[0])


def test_under_ci_nothing_from_inside_a_file_or_from_a_note_is_shown(accepted):
    keep_as_broken(accepted, 'case "$1" in *holiday*) echo found: Wedding;; esac')
    add(accepted, "holiday.mkv", "--note", "from the Wedding")
    accepted.rules(skip={"plain.mkv": {"reason": "a Wedding"}})
    spellings = 'echo "error: $(echo "$1" | sed "s/ /%20/")"; cp "$1" "${1%/*}/Wedding.mkv"'
    accepted.use_tool(f"{spellings}; echo found: Wedding; {on('2019.mkv', 'exit 3')}")
    accepted.env["CI"] = "true"
    assert {"anchors", "behaviour"} <= {*accepted.check("--confirm", expect=1)}
    assert not PRIVATE.search(accepted.output + json.dumps(accepted.verdict))
    assert "gains state: exit 3" in accepted.output
    assert re.search(r"reduced/id-\w+: shows 'id-", accepted.output)

    accepted.use_tool('echo "{\\"Wedding\\": 1}"')
    accepted.configure(
        '[subject]\nkind = "command"\ncommand = ["./tool.sh", "{file}"]\noutput = "json"'
    )
    assert "behaviour" in accepted.check(expect=1)
    assert not PRIVATE.search(accepted.output + accepted.doit("doctor", expect=1))


def test_under_ci_what_is_public_stays_in_clear(accepted):
    accepted.env["CI"] = "true"
    accepted.configure(SETTINGS.replace("found: (.+)", "found: (tags|ghost)"))
    accepted.check(expect=1)
    assert "loses detection: id-" in accepted.output
    accepted.remove("tool.sh")
    accepted.check(expect=2)
    assert "./tool.sh is not an executable file" in accepted.output
    accepted.use_tool("echo found: ghost")
    accepted.configure(SETTINGS.replace("found: (.+)", "found: (tags|cues|ghost)"))
    accepted.check(expect=1)
    assert "gains detection: ghost" in accepted.output


def test_a_verdict_with_names_is_kept_out_of_git(accepted):
    def git(*words):
        return subprocess.run(["git", *words], cwd=accepted.root, check=True, capture_output=True)

    git("init")
    accepted.doit("check", "--json", "verdict.json", "--markdown", "results/summary.md")
    untracked = git("status", "--porcelain", "--untracked-files").stdout
    assert b"corpus.toml" in untracked
    assert not re.search(rb"verdict.json|summary.md", untracked)


@pytest.mark.parametrize("key", ["Wedding.mkv", "The Wedding"])
def test_under_ci_broken_rules_give_no_name_away(accepted, key):
    accepted.rules(regions={key: {"start": "soon"}})
    accepted.env["CI"] = "true"
    assert accepted.check(expect=1) == ["rules"]
    assert not PRIVATE.search(accepted.output)
    assert "regions > id-" in accepted.output


def test_under_ci_doctor_hides_every_word_when_it_cannot_learn_the_names(accepted):
    accepted.rules(skip={"Wedding.mkv": {"reason": "lost"}})
    (accepted / "snapshots").mkdir()
    os.mkfifo(accepted / "snapshots/hangs.json")
    accepted.env["CI"] = "true"
    with accepted.start("doctor", "--deadline", "1") as doctor:
        assert not PRIVATE.search(doctor.communicate()[0])
    assert doctor.returncode == 0
