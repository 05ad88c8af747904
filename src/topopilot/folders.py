"""Where TopoPilot keeps its own files."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Holds only what can be made again."""
    return Path(os.environ.get("TOPOPILOT_CACHE") or platformdirs.user_cache_dir("topopilot")).expanduser()


def state_folder() -> Path:
    """Holds what the user would miss, such as the terminal's history."""
    return Path(os.environ.get("TOPOPILOT_HOME") or platformdirs.user_data_dir("topopilot")).expanduser()
