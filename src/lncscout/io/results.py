"""The files of a folder that `discover` wrote."""

import json
import os
from pathlib import Path

from lncscout.errors import InputError
from lncscout.io.source import StrPath

FORMAT_VERSION = 1
SUMMARY = "summary.json"


def result_file(path: StrPath, beginning: str) -> StrPath:
    """The file of the folder's latest run whose name begins so. A path that is no folder stays."""
    if not os.path.isdir(path):
        return path
    try:
        summary = json.loads(Path(path, SUMMARY).read_bytes())
        if (version := summary["format_version"]) > FORMAT_VERSION:
            raise InputError(os.fspath(path), f"folder format {version} needs a newer lncscout")
        names = [name for name in summary["files"] if name.startswith(beginning)]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(os.fspath(path), "this folder holds no results of discover") from error
    if not names:
        raise InputError(os.fspath(path), f"it has no {beginning}, as it was made without reads")
    return Path(path, names[0])
