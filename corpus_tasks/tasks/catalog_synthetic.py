"""`doit catalog:synthetic`"""

from corpus_tasks.corpus.jobs import Work
from corpus_tasks.corpus.synthesis.collection import SyntheticCollection, catalog_path
from corpus_tasks.corpus.synthesis.fixtures import Fixtures
from corpus_tasks.report.words import counted
from corpus_tasks.tasks.session import Session


def run(session: Session, options: object) -> Work:
    fixtures = Fixtures(session.workspace)
    collection = SyntheticCollection(fixtures)
    yield from collection.catalog() if fixtures.present() else collection.synthesize(fixtures.known)
    session.summary = f"{counted(len(collection.entries), 'fixture')} in synthetic/catalog.json"


def clean(session: Session) -> list[str]:
    return session.workspace.outputs.remove_own([catalog_path(session.workspace)])
