"""Runs the searches of many files together, so that each build is fetched once for all of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from corpus_tasks.check.bisecting.search import Mark, bounds_of, next_place
from corpus_tasks.check.corpus_files import CorpusFiles
from corpus_tasks.check.observer import Observer
from corpus_tasks.check.parts import parts_of
from corpus_tasks.check.public_runs import observe_publicly
from corpus_tasks.check.repeats import for_bisecting
from corpus_tasks.engine.hashed_file import HashedFile
from corpus_tasks.errors import BadFile, Unavailable
from corpus_tasks.model.comparison import Change
from corpus_tasks.model.differences import changes_between
from corpus_tasks.model.observation import Observation
from corpus_tasks.model.stability import ONCE, Repeats
from corpus_tasks.subjects.runner import HANG


@dataclass(frozen=True, slots=True)
class Answer:
    """Where one file's behaviour changed. Builds are given by their places in the list."""

    same: int  # the last build that does what the first does
    changed: int | None  # the first that is known to do otherwise
    skipped: tuple[int, ...]  # those between the two, any of which may be the first
    change: Change = field(default_factory=Change)
    changes_again: bool = False  # the last build differs from the one that changed first


@dataclass
class _Search:
    """What is known of one file."""

    file: HashedFile
    repeats: Repeats
    seen: dict[int, Observation] = field(default_factory=dict)
    marks: dict[int, Mark] = field(default_factory=dict)
    assumed: set[int] = field(default_factory=set)  # what the baseline says, and no run has shown


@dataclass
class Bisection:
    """The search of these builds, which are named as `Builds.named` takes them."""

    corpus_files: CorpusFiles
    words: Sequence[str]
    no_pull: bool = False
    least_runs: int = 1  # of each build on each file
    _observers: dict[int, Observer] = field(default_factory=dict)
    _unusable: set[int] = field(default_factory=set)
    _searches: dict[str, _Search] = field(default_factory=dict)

    def answers(self, files: Mapping[str, HashedFile], *, ends_first: bool) -> dict[str, Answer]:
        """Return each file's answer. With `ends_first`, one that both ends treat alike is done."""
        accepted = {n: e for part in parts_of(self.corpus_files) for n, e in part.accepted.items()}
        repeats = for_bisecting(self.corpus_files, self.least_runs)
        self._searches = {n: _Search(file, repeats(accepted.get(n))) for n, file in files.items()}
        ends = (0, len(self.words) - 1) if ends_first else (0,)
        for place in ends if ends_first else ():
            with suppress(Unavailable, BadFile):  # Its turn to run tells of that.
                self._assume_from_baseline(place)
        while wanted := self._wanted(ends):
            # The ends go first, and then the build that most files ask for.
            place = min(wanted, key=lambda place: (place not in ends, -len(wanted[place]), place))
            self._try(place, wanted[place])
        return {name: self._answer(search) for name, search in self._searches.items()}

    def _assume_from_baseline(self, place: int) -> None:
        build = self._observer(place).spec.build
        for part in parts_of(self.corpus_files):
            pinned = self.corpus_files.accepted.parts[part.part]
            if not (pinned.build and pinned.build.id == build.id):
                continue
            for name in self._searches.keys() & part.runnable():
                search = self._searches[name]
                if search.repeats == ONCE and not self._is_cached(place, search.file):
                    search.assumed.add(place)
                    self._record(search, place, part.accepted[name])

    def _is_cached(self, place: int, file: HashedFile) -> bool:
        workspace, spec = self.corpus_files.workspace, self._observer(place).spec
        return bool(spec.image) and workspace.builds.raw(spec.build, file) is not None

    def _wanted(self, ends: Sequence[int]) -> dict[int, list[str]]:
        """Return the files that ask for each build next."""
        wanted, count = defaultdict(list), len(self.words)
        for name, search in self._searches.items():
            if search.marks.get(0) is Mark.SKIPPED:
                continue
            place = next((end for end in ends if end not in search.marks), None)
            if place is None:
                place = next_place(search.marks, count, lean_late=count - 1 in search.assumed)
            if place is None:
                # The baseline may be older than a library or a pattern, so it sets no bound.
                place = min(
                    search.assumed.intersection(bounds_of(search.marks, count)), default=None
                )
            if place is not None:
                wanted[place].append(name)
        return wanted

    def _try(self, place: int, names: list[str]) -> None:
        searches = {name: self._searches[name] for name in names}
        seen = {} if place in self._unusable else self._observe(place, searches)
        for name, search in searches.items():
            search.assumed.discard(place)
            self._record(search, place, seen.get(name))

    def _observe(self, place: int, searches: Mapping[str, _Search]) -> dict[str, Observation]:
        """Return what this build does to these files, and tell of each on which it cannot tell."""
        journal, word = self.corpus_files.workspace.journal, self.words[place]
        files = {name: search.file for name, search in searches.items()}

        def repeats(name: str) -> Repeats:
            return searches[name].repeats

        journal.note(f"Trying {word}")
        try:
            observer = self._observer(place)
            observed = observe_publicly(observer, files, None, repeats)
            if refusal := observer.refusal(files, observed):
                raise Unavailable(refusal)
        except (Unavailable, BadFile) as error:
            journal.note(f"Skipping {word}: {error}")
            self._unusable.add(place)
            return {}
        # As in `check`, to hang twice where the first build finished is a change.
        hung = observed.hung if place else set()
        for name in sorted(observed.failed.keys() - hung):
            journal.note(f"Skipping {word} for {name}: {observed.failed[name]}")
        return observed.seen | dict.fromkeys(hung, Observation(result=False, state=(HANG,)))

    def _record(self, search: _Search, place: int, seen: Observation | None) -> None:
        search.marks[place] = Mark.SKIPPED
        search.seen.pop(place, None)
        if seen:
            search.seen[place] = seen
        # Every mark is made anew, since it may be the first build that is now known better.
        for each in search.seen:
            is_changed = 0 in search.seen and self._change(search, 0, each)
            search.marks[each] = Mark.CHANGED if is_changed else Mark.SAME

    def _answer(self, search: _Search) -> Answer:
        count = len(self.words)
        if search.marks[0] is Mark.SKIPPED:
            return Answer(0, None, (0,))
        same, changed = bounds_of(search.marks, count)
        skipped = tuple(range(same + 1, changed))
        if changed == count:
            return Answer(same, None, skipped)
        again = count - 1 in search.seen and bool(self._change(search, changed, count - 1))
        return Answer(same, changed, skipped, self._change(search, 0, changed), again)

    def _change(self, search: _Search, before: int, after: int) -> Change:
        classes = self.corpus_files.workspace.settings.check.classes
        return changes_between(search.seen[before], search.seen[after], classes).decisions

    def _observer(self, place: int) -> Observer:
        if place not in self._observers:
            workspace = self.corpus_files.workspace
            spec = workspace.builds.named(self.words[place], no_pull=self.no_pull)
            self._observers[place] = Observer(workspace, spec)
        return self._observers[place]
