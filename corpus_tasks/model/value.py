"""The base of the models that this program writes."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

Names = Annotated[tuple[str, ...], AfterValidator(lambda names: tuple(sorted(set(names))))]


class Value(BaseModel):
    """A frozen model. Its validator is built on first use, so that the program starts fast."""

    model_config = ConfigDict(frozen=True, defer_build=True, populate_by_name=True)


def absent_by_default(default: object = None) -> Any:
    """Return a field that is not written while it is empty, so that stored files stay the same."""
    return Field(default=default, exclude_if=lambda value: value == default)
