"""The package's version, which is written only in pyproject.toml."""

import importlib.metadata
import re
from pathlib import Path

_NAME = "torch_ascend_ops"


def find_version(parent: Path) -> str:
    """Return the version of the package that lies in the folder `parent`.

    A source tree's pyproject.toml comes first, because installed metadata may describe another copy.
    """
    project = parent / "pyproject.toml"
    text = project.read_text("utf-8", errors="replace") if project.is_file() else ""
    # Python 3.10 has no TOML parser.
    if found := re.search(rf'^name = "{_NAME}"\nversion = "(.+)"$', text, re.MULTILINE):
        return found[1]
    try:
        return importlib.metadata.version(_NAME)
    except importlib.metadata.PackageNotFoundError:
        return "unknown"


VERSION = find_version(Path(__file__).parents[2])
