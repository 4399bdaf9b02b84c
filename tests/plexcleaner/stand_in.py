"""Takes PlexCleaner's command lines, and writes logs and results in its format.

Like the real one, it turns each file into STEM.mkv, over whatever has that name.
"""

import json
import sys
from pathlib import Path

DEFAULTS = {"ToolsOptions": {}, "ProcessOptions": {"DeInterlace": False}, "VerifyOptions": {}}


def log(level, text):
    with open(options["--logfile"], "a") as stream:
        print(f"12:00:00 [{level}] <1> {text}", file=stream)


def each_file(task):
    log("INF", f'Commandline : "PlexCleaner --mediafiles={options["--mediafiles"]}"')
    log("INF", f'Starting "{task}", processing some files ...')
    for path in sorted(at for at in Path(options["--mediafiles"]).rglob("*") if at.is_file()):
        log("INF", f'"{task}" (0.00%) Before : "{path}"')
        yield path
        log("INF", f'"{task}" (100.00%) After : "{path}"')


def process():
    results = []
    for path in each_file("ProcessFiles"):
        text = path.read_text()
        if text == "fatal" and "--parallel" in options:
            sys.exit(1)
        path.unlink()
        path.with_suffix(".mkv").write_text(f"processed {text}")
        results.append(
            {"OriginalFileName": str(path), "Result": True, "Modified": True, "State": text}
        )
    versions = {"Application": "PlexCleaner : 9.8.7.0 (Debug)", "Tools": []}
    report = {"Versions": versions, "Results": {"Results": results}}
    Path(options["--resultsfile"]).write_text(json.dumps(report))


def custom():
    if Path(options["--pluginassembly"]).read_text() != "sound":
        log("ERR", "Failed to load plugin")
        sys.exit(1)
    for path in each_file("Plugin"):
        path.write_text(f"{path.read_text()} and plugged")


def defaultsettings():
    Path(options["--settingsfile"]).write_text(json.dumps(DEFAULTS))


if __name__ == "__main__":
    options = dict(word.partition("=")[::2] for word in sys.argv[2:])
    {"process": process, "custom": custom, "defaultsettings": defaultsettings}[sys.argv[1]]()
