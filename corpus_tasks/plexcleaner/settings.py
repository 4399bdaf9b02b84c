"""Normalises PlexCleaner's settings, so that only a change of meaning rebuilds anything."""

import json
from typing import Any

from corpus_tasks.errors import BadFile

# The defaults are 5 KB, and the parser is slow.
MAX_CHARACTERS = 500_000

_REGRESSION_CHANGES = {
    "ToolsOptions": {"UseSystem": True, "AutoUpdate": False},
    "ProcessOptions": {
        "RemoveUnwantedLanguageTracks": True,
        "RemoveDuplicateTracks": True,
        "DeInterlace": True,
    },
}


def regression_settings(defaults_text: str) -> bytes:
    """Return what `defaultsettings` wrote, with the changes that make a run exercise everything."""
    settings = _parse(defaults_text, "the output of `PlexCleaner defaultsettings`")
    for section, changes in _REGRESSION_CHANGES.items():
        settings[section].update(changes)
    return _normalised(settings)


def canonical_settings(text: str, source_name: str) -> bytes:
    """Return the settings in normal form. Lists keep their order, which ranks preferred formats."""
    return _normalised(_parse(text, source_name))


def _parse(text: str, source_name: str) -> dict[str, Any]:
    import json5

    def refusal(cause: str) -> BadFile:
        return BadFile(
            f"{source_name} does not hold PlexCleaner's settings: {cause}. Correct it, or start "
            "from what `PlexCleaner defaultsettings` writes."
        )

    if len(text) > MAX_CHARACTERS:
        raise refusal(f"it is longer than {MAX_CHARACTERS:,} characters")
    try:
        settings = json5.loads(text)
    except ValueError as error:
        raise refusal(str(error).replace("<string>:", "line ").rstrip(".")) from error
    except RecursionError as error:
        raise refusal("it is nested too deeply") from error
    if not isinstance(settings, dict):
        raise refusal("it is not a JSON object")
    for section in (*_REGRESSION_CHANGES, "VerifyOptions"):
        if not isinstance(settings.get(section), dict):
            raise refusal(f"it has no {section} section")
    return settings


def _normalised(settings: dict[str, Any]) -> bytes:
    # This only makes PlexCleaner write to its settings, which a run may not do.
    if settings["VerifyOptions"].get("RegisterInvalidFiles"):
        settings["VerifyOptions"]["RegisterInvalidFiles"] = False
    return json.dumps(settings, sort_keys=True, indent=2).encode() + b"\n"
