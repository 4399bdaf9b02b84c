"""Loads PlexCleaner's plugins: a built assembly, or an example built from the image's source."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from corpus_tasks.engine.files import scratch_folder
from corpus_tasks.engine.process import Argv, capture
from corpus_tasks.errors import CorpusError, WrongCall, did_you_mean

SOURCE = "https://github.com/ptr727/PlexCleaner.git"

_BUILD_SECONDS = 1800
_QUOTED_LINES = 5


@dataclass(frozen=True, slots=True)
class Plugin:
    """A plugin's name, and the bytes of its assembly."""

    name: str
    assembly: bytes


@dataclass(frozen=True, slots=True)
class PluginBuilder:
    """A loader of plugins that builds the examples from PlexCleaner's source."""

    source: str  # a git URL, or the path of a clone
    version: str  # the version of the image under test
    root: Path  # where a relative `source` starts
    scratch: Path

    def plugins(self, given: Sequence[Path]) -> tuple[Plugin, ...]:
        """Return these plugins, each given as the path of an assembly or the name of an example."""
        plugins = [_read(path) for path in given if _is_assembly(path)]
        if examples := [path.name for path in given if not _is_assembly(path)]:
            plugins += self._build_examples(examples)
        if len({plugin.name for plugin in plugins}) < len(plugins):
            raise WrongCall("two plugins have one name. Run them in separate calls.")
        return tuple(plugins)

    def _build_examples(self, names: list[str]) -> list[Plugin]:
        if not self.version:
            raise CorpusError(
                f"cannot build the plugin {names[0]}: this build has no image with a `version` "
                "label, so its source is unknown. Give --plugin the path of a built .dll."
            )
        listing = self._run(["git", "ls-remote", "--tags", "--refs", "--", self.source], "read")
        tags = [line.partition("refs/tags/")[2] for line in listing.splitlines()]
        tag = tag_of(self.version, tags)
        with scratch_folder(self.scratch) as folder:
            checkout = folder / "source"
            self._run(
                ["git", "clone", "--depth=1", f"--branch={tag}", "--", self.source, checkout],
                "clone",
            )
            return [self._build(name, tag, checkout, folder / "built") for name in names]

    def _build(self, name: str, tag: str, checkout: Path, built: Path) -> Plugin:
        projects = {path.stem: path for path in checkout.glob("Plugins/*/*.csproj")}
        if name not in projects:
            raise WrongCall(f"{tag} has no example plugin '{name}'. {did_you_mean(name, projects)}")
        argv: Argv = [
            "dotnet",
            "build",
            projects[name],
            "--configuration",
            "Debug",
            "--output",
            built,
        ]
        done = capture(argv, seconds=_BUILD_SECONDS, cwd=checkout)
        if done.code or not (built / f"{name}.dll").is_file():
            lines = list(filter(None, (done.stdout + done.stderr).splitlines()))
            errors = list(dict.fromkeys(line for line in lines if ": error " in line))
            raise CorpusError(
                f"the plugin {name} does not build from {tag}. dotnet said:\n"
                + "\n".join(errors[:_QUOTED_LINES] or lines[-_QUOTED_LINES:])
            )
        return _read(built / f"{name}.dll")

    def _run(self, argv: Argv, verb: str) -> str:
        done = capture(argv, cwd=self.root)
        if done.code:
            said = " ".join(done.stderr.split())
            raise CorpusError(f"git cannot {verb} the source: {said} Name a clone with --source.")
        return done.stdout


def tag_of(version: str, tags: Sequence[str]) -> str:
    """Return the one git tag of this version, or raise.

    A development build's tag is its version, `-g` and the start of its commit's hash.
    """
    if version in tags:
        return version
    match [tag for tag in tags if re.fullmatch(rf"{re.escape(version)}-g[0-9a-f]+", tag)]:
        case [tag]:
            return tag
        case []:
            cause = f"the source has no tag for the version {version}"
        case several:
            cause = f"the version {version} fits the tags {', '.join(several)}"
    raise CorpusError(f"{cause}. Build the plugin yourself, and give --plugin its .dll.")


def _is_assembly(path: Path) -> bool:
    return path.suffix.lower() == ".dll"


def _read(path: Path) -> Plugin:
    return Plugin(path.stem, path.read_bytes())
