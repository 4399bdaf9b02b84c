"""The parts of a message that tell one bug from a similar one, though their shapes are the same.

Positions and counts differ between a sample and its clip. A source line, an error code and a
crash's last words do not. Another build may move a source line, so only the gate compares these.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

from corpus_tasks.model.shapes import shape_of

_LAST_WORDS = "the last words "
_NUMBER = r"(?:0x[0-9a-f]+|\d+)(?![\w.]\w)"
_IDENTIFYING = re.compile(
    r"\w\.(?:[ch]|[ch]pp|[ch]xx|cc|m|mm|cs|go|java|js|kt|py|rb|rs|swift|zig)"
    r"(?:[:(]|:line |\", line | line )(\d+)"
    rf"|\b(?:code|errno|hresult|result|ret|returned|signal|status)\W{{0,3}}?(-?{_NUMBER})"
    rf"|\b(?:err|error)(?: number)?[ =(#]{{1,2}}(-?{_NUMBER})"
    rf"|\b(?:err|error|failed|failed with)\W{{1,3}}?(-{_NUMBER}|{_NUMBER}\W*$)"
    rf"|\b(?:cannot|could not|failed|unable to)\b[^()]{{0,200}}\((-{_NUMBER})\)",
    re.IGNORECASE,
)
# A progress line, and what a shell or a sanitizer adds after any crash.
_SAYS_NOTHING = re.compile(
    r"^\s*$|^(frame|size)=|^==\d+==ABORTING"
    r"|(Aborted|Segmentation fault|Bus error|Illegal instruction|Floating point exception)"
    r"( \(core dumped\))?($|\s{2,})"
)
_WITH_CODES = re.compile(r"(.*) \{[^{}]*\}")


def coded(message: str) -> str | None:
    """Return the message's shape with its source lines and codes, or None if it has none."""
    numbers = ["".join(groups).rstrip(" .)]'\"") for groups in _IDENTIFYING.findall(message)]
    return f"{shape_of(message)} {{{', '.join(numbers)}}}" if numbers else None


def last_words(lines: Iterable[str]) -> str:
    """Return the code that stands for what a program printed last before it crashed."""
    last = ""
    for line in lines:
        last = last if _SAYS_NOTHING.search(line) else line
    return f'{_LAST_WORDS}"{coded(last) or shape_of(last)}"'


def by_message(codes: Iterable[str]) -> dict[str, set[str]]:
    """Return the codes grouped by the message that they belong to. Last words form one group."""
    groups = defaultdict(set)
    for code in codes:
        groups[_LAST_WORDS if code.startswith(_LAST_WORDS) else _WITH_CODES.sub(r"\1", code)].add(
            code
        )
    return groups


def lost_codes(before: Iterable[str], after: Iterable[str]) -> set[str]:
    """Return the codes of `before` that `after` lacks, though it has the same message."""
    was, now = by_message(before), by_message(after)
    return {code for message in was.keys() & now.keys() for code in was[message] - now[message]}
