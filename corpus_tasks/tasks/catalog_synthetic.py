"""`doit catalog:synthetic` records what the subject does to each fixture."""

from collections.abc import Collection

from corpus_tasks.messages import counted
from corpus_tasks.stages.fixture_entries import FixtureEntries, catalog_path
from corpus_tasks.stages.fixtures import Fixtures
from corpus_tasks.tasks.session import Session


def run(session: Session, options: object) -> None:
    fixtures = Fixtures(session.workspace)
    stage = FixtureEntries(fixtures)
    entries = stage.catalog() if fixtures.present() else stage.synthesize(fixtures.known)
    session.summary = f"{counted(len(entries), 'fixture')} in synthetic/catalog.json"


def clean(session: Session, only: Collection[str] = ()) -> list[str]:
    return session.workspace.writer.remove_own([catalog_path(session.workspace)])
