import pytest

from corpus_tasks.errors import BadFile
from corpus_tasks.model.reading import read_toml
from corpus_tasks.workspace.settings import Settings

COMMAND = '[subject]\nkind = "command"\ncommand = ["tool", "{file}"]\n'


def read(text):
    return read_toml(Settings, text.encode(), "corpus.toml")


def test_an_empty_file_means_probe():
    assert read("").subject.kind == read("[subject]\ntimeout = 5").subject.kind == "probe"


def test_a_file_from_windows_means_the_same():
    windows = "\ufeff" + COMMAND.replace('"command"', '"Command"').replace("\n", "\r\n")
    assert read(windows) == read(COMMAND)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[subjekt]", "unknown key 'subjekt'. Did you mean 'subject'?"),
        ("[subject]\ntimout = 5", "subject: unknown key 'timout'. Did you mean 'timeout'?"),
        ('[subject]\nkind = "plexclean"', "Did you mean 'plexcleaner'?"),
        ('subject = "probe"', "it is a table"),
        ('[subject]\ncommand = ["x"]', 'add kind = "command"'),
        (COMMAND.replace('["tool", "{file}"]', '"tool {file}"'), "a list of arguments"),
        (COMMAND.replace("{file}", "x"), "never names the sample"),
        (COMMAND + "errors = ['(']", "subject > errors > item 1: not a regular expression"),
        (COMMAND + "errors = ['x']\noutput = 'json'", "patterns would be ignored"),
        ("[reduce]\nmin_seconds = 0", "reduce > min_seconds"),
        (COMMAND + 'errors = ["\\bbad"]', "errors > item 1: .*single quotes"),
        ("[subject]\ntimeout = true", "subject > timeout: .*number"),
        ("[snapshots]\nkeep = true", "snapshots > keep: .*number"),
        ("[reduce]\nmax_runs = ", "at end of document"),
    ],
)
def test_a_fault_is_named_with_its_place(text, message):
    with pytest.raises(BadFile, match=f"^corpus.toml: .*{message}"):
        read(text)
