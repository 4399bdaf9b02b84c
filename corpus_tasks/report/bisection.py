"""Prints what `doit bisect` has found, with the files that changed alike together."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from corpus_tasks.check.bisecting.bisection import Answer
from corpus_tasks.messages import counted
from corpus_tasks.model.baseline import Part
from corpus_tasks.report.comparison import signed
from corpus_tasks.stages.repeating import command_line


def bisection_lines(words: Sequence[str], answers: Mapping[str, Answer]) -> Iterator[str]:
    alike, unchanged = defaultdict[Answer, list[str]](list), 0
    for name, answer in sorted(answers.items()):
        if answer.changed is None and not answer.skipped:
            unchanged += 1
        else:
            alike[answer].append(name)
    for answer, names in sorted(alike.items(), key=lambda item: item[0].same):
        yield from ("", _heading(words, answer), *(f"  {name}" for name in names))
        yield from (f"      {line}" for line in signed(answer.change))
        if answer.changed is not None:
            yield from _next_steps(words, answer.same, answer.changed, names, answer.changes_again)
    if unchanged:
        yield f"\n{words[-1]} does what {words[0]} does on {counted(unchanged, 'file')}."


def _heading(words: Sequence[str], answer: Answer) -> str:
    same, skipped = words[answer.same], ", ".join(words[place] for place in answer.skipped)
    if answer.skipped == (0,):
        return f"{skipped} could not tell, so there is nothing to hold the others against:"
    if answer.changed is None:
        return f"No change up to {same}, and {skipped} could not tell:"
    if skipped:
        return (
            f"The first changed build is one of {skipped}, {words[answer.changed]}, of which only "
            f"the last could tell. {same} is the last without the change:"
        )
    return f"The first changed build is {words[answer.changed]}, after {same}:"


def _next_steps(
    words: Sequence[str], same: int, changed: int, names: Sequence[str], changes_again: bool
) -> Iterator[str]:
    if name := next((each for each in names if not each.startswith(Part.FIXTURES.mark)), None):
        builds = ("--broken", words[changed], "--fixed", words[same])
        yield "  If that is a regression, this pins it. If it is a fix, swap the two builds."
        yield "    " + command_line(
            "doit", "anchor", "add", *builds, *["--"] * name.startswith("-"), name
        )
    if changes_again:
        yield f"  {words[-1]} differs again. To find where, bisect from {words[changed]}."
