import json
import os
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpus_tasks.model.verdict import Check, Outcome, Verdict
from corpus_tasks.report.junit import junit
from corpus_tasks.report.markdown import markdown
from corpus_tasks.report.redaction import Censor, is_id

FILM = "Family Trips/Lisbon 2019.mkv"
PRIVATE = re.compile("Family|Trips|Lisbon|holiday|Wedding")


@pytest.mark.parametrize(
    "spelling", [FILM, "Lisbon 2019.mkv", "Lisbon 2019", "Lisbon N", "Lisbon N.mkv"]
)
def test_each_spelling_of_a_name_has_its_id(spelling):
    censor = Censor({FILM}, "salt")
    assert censor(f"tmp_{spelling}: bad") == f"tmp_{censor.id_of(FILM)}: bad"
    assert censor.resolve(censor.id_of(FILM)) == FILM


def test_twins_keep_their_own_ids_and_short_names_spare_other_words():
    censor = Censor({"x/cat.mkv", "y/cat.mkv", "1.mkv"}, "salt")
    assert censor("x/cat.mkv") != censor("y/cat.mkv")
    assert is_id(censor("cat"))
    assert censor("1 catalog") == "1 catalog"


def test_an_id_cannot_be_had_without_the_secret():
    assert Censor({FILM}, "one")(FILM) != Censor({FILM}, "two")(FILM)


@given(st.binary(min_size=1, max_size=30).map(lambda raw: raw.decode(errors="surrogateescape")))
def test_any_name_is_hidden_as_messages_quote_it(odd):
    name = f"{odd}QQQ.mkv"
    censor = Censor({name}, "salt")
    read_back = name.encode(errors="surrogateescape").decode(errors="replace")
    for quoted in (name, repr(name), json.dumps(name), read_back):
        assert "QQQ" not in censor(f"cannot open {quoted} today")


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


@pytest.mark.parametrize("key", ["Wedding.mkv", "The Wedding"])
def test_under_ci_broken_rules_give_no_name_away(accepted, key):
    accepted.rules(regions={key: {"start": "soon"}})
    accepted.env["CI"] = "true"
    assert accepted.check(expect=1) == ["rules"]
    assert not PRIVATE.search(accepted.output)
    assert "regions > id-" in accepted.output


def test_under_ci_doctor_shows_nothing_when_it_cannot_learn_the_names(accepted):
    accepted.rules(skip={"Wedding.mkv": {"reason": "lost"}})
    (accepted / "snapshots").mkdir()
    os.mkfifo(accepted / "snapshots/hangs.json")
    accepted.env["CI"] = "true"
    with accepted.start("doctor", "--deadline", "1") as doctor:
        assert not PRIVATE.search(doctor.communicate()[0])
    assert doctor.returncode
