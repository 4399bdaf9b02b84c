"""Checks that the baseline lists exactly the files that are here."""

import os
from collections.abc import Iterator, Mapping

from corpus_tasks.check.accepting import departs_from
from corpus_tasks.check.checks.context import CheckContext, judged, tally
from corpus_tasks.check.corpus_files import FIXTURE, about
from corpus_tasks.messages import Message
from corpus_tasks.model.baseline import Pinned
from corpus_tasks.model.verdict import Check

_CURE = "Run `doit`, then `doit accept`, and read what that changes."


def baseline(context: CheckContext) -> Check:
    workspace, pinned = context.workspace, context.accepted
    if not (pinned.clips.files or pinned.fixtures.files):
        return judged("there is none", [Message("nothing has been accepted yet")], cure=_CURE)
    # An empty reduced/ is what a failed mount leaves, so it does not count as having no clips.
    has_clips = bool(workspace.samples.all_names) or os.path.lexists(workspace.layout.reduced)
    clips = pinned.clips if has_clips else Pinned()
    keys = dict.fromkeys([*workspace.samples.names, *context.clip_names]) | context.clip_digests.of
    recipes = {name: context.fixtures.recipe_key(name) for name in context.fixture_names}
    findings = [
        *_mismatches(clips, keys, "", "clip"),
        *_mismatches(pinned.fixtures, recipes, FIXTURE, "recipe"),
    ]
    build = context.observer.spec.build
    departures = {departs_from(part, build) for part in (clips, pinned.fixtures)}
    findings += sorted(filter(None, departures))
    if not (keys or recipes):
        findings.append(Message("there is nothing to check: no clip and no fixture is here"))
    unchecked = len(pinned.clips.files) - len(clips.files)
    return judged(
        tally(clip=len(clips.files), fixture=len(pinned.fixtures.files)),
        findings,
        cure=_CURE,
        notes=[Message(f"there is no reduced/, so this leaves out {tally(clip=unchecked)}")]
        * bool(unchecked),
    )


def _mismatches(
    pinned: Pinned, keys: Mapping[str, str | None], mark: str, what: str
) -> Iterator[str]:
    """Yield a line for each file that is not accepted, is absent, or has changed.

    `keys` has every name that should be accepted. None stands for a clip that is not there.
    """
    accepted = {entry.file: entry.key for entry in pinned.files}
    for name in sorted({*accepted, *keys}):
        if name not in accepted:
            yield about(mark + name, Message("it has not been accepted"))
        elif not keys.get(name):
            yield about(mark + name, Message(f"it is in the baseline, and its {what} is not here"))
        elif keys[name] != accepted[name]:
            yield about(mark + name, Message(f"its {what} has changed since it was accepted"))
