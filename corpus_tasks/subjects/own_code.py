"""Finds the source files behind a user's own subject, so that an edit to any of them counts."""

import sys
from modulefinder import ModuleFinder
from pathlib import Path


def imported_from(root: Path, source: Path) -> dict[str, Path]:
    """Return the modules in `root` that this file imports, directly or not, by name."""
    finder = ModuleFinder([str(root)])
    finder.run_script(str(source))
    files = {name: getattr(module, "__file__", None) for name, module in finder.modules.items()}
    return {name: Path(file) for name, file in sorted(files.items()) if file and name != "__main__"}


def package_files(module: str) -> list[Path]:
    """Return every source file of the installed package that holds this module, if one does."""
    folders = getattr(sys.modules[module.partition(".")[0]], "__path__", ())
    return sorted(file for folder in folders for file in Path(folder).rglob("*.py"))
