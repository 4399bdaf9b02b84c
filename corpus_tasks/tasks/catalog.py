"""`doit catalog` is only a name for the catalogs that it needs."""

from collections.abc import Collection

from corpus_tasks.tasks import catalog_full, catalog_reduced
from corpus_tasks.tasks.session import Session


def run(session: Session, options: object) -> None:
    pass


def clean(session: Session, only: Collection[str] = ()) -> list[str]:
    return catalog_full.clean(session) + catalog_reduced.clean(session)
