"""Where a job's heavy part runs. doit plans and schedules either way."""

from collections.abc import Callable
from typing import ParamSpec, Protocol, TypeVar

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")


class Executor(Protocol):
    def call(
        self, work: Callable[Arguments, Outcome], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Outcome:
        """Wait for `work`: a module's own function, which takes plain values and opens no store."""


class InThisProcess:
    def call(
        self, work: Callable[Arguments, Outcome], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Outcome:
        return work(*args, **kwargs)
