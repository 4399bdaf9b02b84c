"""Which copy of each media tool reports: the image's where it has one, and else the host's."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from corpus_tasks.engine.hashing import key_of
from corpus_tasks.engine.sandbox import run_on_copy
from corpus_tasks.engine.supervision import Limits
from corpus_tasks.errors import NoSuchProgram
from corpus_tasks.media.tools import require_tools
from corpus_tasks.stages.exports.commands import COMMANDS, TOOLS, AskingVersion, Reporting, tool_of
from corpus_tasks.subjects.host import describe_tool, require_program
from corpus_tasks.workspace.workspace import Workspace

_STATED = re.compile(r"(?:version |\bv)(\S+)")
# A release's number as PlexCleaner reads it, or a build's from git. What follows is a packager's.
_NUMBER = re.compile(r"\d+(?:\.\d+)+|N-\d+|\d{4}-\d\d-\d\d")


@dataclass(frozen=True, slots=True)
class ReportingTools:
    versions: Mapping[str, str]  # by tool
    in_image: frozenset[str]
    identity: str

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        file_cache, image = workspace.file_cache, workspace.builds.reference.image
        versions = {tool: _version_in_image(workspace, tool) for tool in TOOLS}
        in_image = frozenset(tool for tool in TOOLS if versions[tool])
        on_host = [tool for tool in TOOLS if tool not in in_image]
        require_tools(*on_host)
        described = {
            tool: describe_tool(require_program(tool, file_cache), file_cache) for tool in on_host
        }
        versions |= {tool: _number(found.version) for tool, found in described.items()}
        identities = [found.identity for found in described.values()]
        return cls(versions, in_image, key_of(image and image.id, identities, COMMANDS))

    @property
    def folder_name(self) -> str:
        versions = dict(self.versions)
        if versions["ffprobe"] == versions["ffmpeg"]:
            del versions["ffprobe"]
        return "_".join(f"{tool}-{version}" for tool, version in versions.items())

    @property
    def is_too_old_for_captions(self) -> bool:
        return bool(re.match(r"[0-7]\.", self.versions["ffprobe"]))

    def program(self, *, in_image: bool) -> Reporting:
        """Return a program of the steps that run in the image."""
        return Reporting(tuple(s for s in COMMANDS if (tool_of(s) in self.in_image) == in_image))


def _version_in_image(workspace: Workspace, tool: str) -> str:
    """Return the tool's version in the image, or "" if there is no image or it lacks the tool."""
    spec = workspace.builds.reference

    def ask() -> bytes:
        launcher = workspace.builds.runner(spec).launcher
        try:
            with run_on_copy(
                AskingVersion(tool),
                launcher,
                lambda _: None,
                name="none",
                scratch=workspace.scratch.folder,
                limits=Limits(60),
            ) as raw:
                stated = _STATED.search(raw.text("version.stdout"))
        except NoSuchProgram:
            return b""
        return _number(stated[1]).encode() if stated else b""

    if not spec.image:
        return ""
    return workspace.file_cache.remember(ask, "tool in image", spec.image.id, tool).decode()


def _number(version: str) -> str:
    found = _NUMBER.search(version)
    return found[0] if found else "unknown"
