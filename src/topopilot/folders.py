"""Where TopoPilot keeps its own files, and where the user's home is."""

import os
from pathlib import Path

import platformdirs


def expanded(path: str | os.PathLike[str]) -> Path:
    """With a leading ~ as the home folder. In a name like ~draft.vti, where there is no such user, it stays."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def cache_folder() -> Path:
    """Holds only what can be made again."""
    return expanded(os.environ.get("TOPOPILOT_CACHE") or platformdirs.user_cache_dir("topopilot"))


def state_folder() -> Path:
    """Holds what the user would miss, such as the terminal's history."""
    return expanded(os.environ.get("TOPOPILOT_HOME") or platformdirs.user_data_dir("topopilot"))
