"""A run's settings: the environment and one file. A `.env` in the working directory may be a stranger's."""

import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import platformdirs

from bot.settings import SetupError, StudioSettings
from bot.terminal import console, runs


def load_settings(env_file: Path | None) -> StudioSettings:
    """At a terminal, it asks for a key that is missing."""
    if env_file and not env_file.exists():
        raise SetupError(f"--env-file {env_file}: there is no such file.")
    file = env_file or platformdirs.user_config_path("inkbot") / ".env"
    load = partial(StudioSettings.load, file, database_url=runs.database_url(), dyno=None)
    try:
        return load()
    except SetupError:
        if not console.is_attended():
            raise
    from bot.first_run import ask_for_keys

    with redirect_stdout(sys.stderr):
        ask_for_keys(load, file)
    return load()
