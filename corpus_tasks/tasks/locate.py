"""`doit locate` finds where each sample's defects are."""

from dataclasses import dataclass

from corpus_tasks.messages import counted
from corpus_tasks.report.terminal import Table
from corpus_tasks.report.words import spans
from corpus_tasks.stages.sites import Sites
from corpus_tasks.tasks.options import option
from corpus_tasks.tasks.session import Session


@dataclass(frozen=True, slots=True)
class Options:
    sample: tuple[str, ...] = option("Look at this sample only; may be repeated.", (), value="PATH")
    write_rules: bool = option("Add a region to the rules file for each that has none.", False)


def run(session: Session, options: Options) -> None:
    locating = Sites(session.catalog)
    locating.locate({session.workspace.samples.find(typed) for typed in options.sample})
    rows = [
        (name, spans([site.window]), site.topic, site.label)
        for name, sites in sorted(locating.sites.items())
        for site in sites
    ]
    session.terminal.table(Table(("Sample", "Where", "What", "Detail"), rows))
    located = counted(sum(map(bool, locating.sites.values())), "sample")
    session.note(f"Found time-bound defects in {located}.")
    session.summary = session.next_step = ""
    if options.write_rules:
        added = counted(locating.write_rules(), "sample")
        session.note(
            f"Added regions for {added} to {session.layout.shown(session.workspace.rules_file)}."
        )
