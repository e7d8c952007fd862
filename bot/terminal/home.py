"""Where the terminal keeps its settings and its store."""

import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import platformdirs

from bot.settings import SetupError, StudioSettings
from bot.terminal import console
from storage import copying


def settings_file(env_file: Path | None) -> Path:
    return env_file or platformdirs.user_config_path("inkbot") / ".env"


def load_settings(env_file: Path | None) -> StudioSettings:
    """From the environment and one file: a `.env` in the working directory may be a stranger's. It asks for a key."""
    file = settings_file(env_file)
    load = partial(StudioSettings.load, file, database_url=database_url(), dyno=None)
    try:
        return load()
    except SetupError:
        if not console.is_attended() or (file.exists() and not file.is_file()):  # such as /dev/null
            raise
    from bot.first_run import ask_for_keys

    with redirect_stdout(sys.stderr):
        ask_for_keys(load, file)
    return load()


def data_folder() -> Path:
    return platformdirs.user_data_path("inkbot")


def database_url() -> str:
    return copying.url_of(data_folder() / "terminal.db")
