"""The base of the models that this program writes."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict

Names = Annotated[tuple[str, ...], AfterValidator(lambda names: tuple(sorted(set(names))))]


class Value(BaseModel):
    """A frozen model. Its validator is built on first use, so that the program starts fast."""

    model_config = ConfigDict(frozen=True, defer_build=True, populate_by_name=True)
