"""Tells where a SQLite file would be lost at the next deploy."""

import os
from pathlib import Path

# Set in a running service, and not for the command-line tool on its owner's machine.
_RAILWAY = ("RAILWAY_ENVIRONMENT", "RAILWAY_PROJECT_", "RAILWAY_SERVICE_", "RAILWAY_DEPLOYMENT_ID")
_DOKKU = ("DOKKU_APP_", "DOKKU_PROXY_", "DOKKU_DOCKERFILE_")
OWN_IMAGE = "INKBOT_IN_DOCKER"  # the Dockerfile sets it
_LOST = (
    "DATABASE_URL: {file} is on no volume, so the next deploy would wipe every chat, picture and count. {cure} "
    "Or name a PostgreSQL database. To run without either, set ALLOW_UNMOUNTED_DATABASE=on."
)


def is_dokku() -> bool:
    """It sets DYNO as Heroku does, but can mount a folder."""
    return _is_set(_DOKKU)


def why_it_would_be_lost(file: Path | None) -> str | None:
    if not file or _is_on_a_volume(file):
        return None
    if _is_set(_RAILWAY):
        cure = f"Attach a volume to the service at {file.parent}, and set RAILWAY_RUN_UID=0."
    elif is_dokku():
        cure = f"Mount one: dokku storage:mount APP /var/lib/dokku/data/storage/APP:{file.parent}."
    elif os.environ.get(OWN_IMAGE):
        cure = f"Mount one: docker run -v inkbot:{file.parent} …"
    else:
        return None
    return _LOST.format(file=file, cure=cure)


def _is_on_a_volume(file: Path) -> bool:
    declared = os.environ.get("RAILWAY_VOLUME_MOUNT_PATH")
    is_declared = declared and file.is_relative_to(Path(declared).resolve())
    return bool(is_declared or any(map(os.path.ismount, [file, *file.parents[:-1]])))


def _is_set(prefixes: tuple[str, ...]) -> bool:
    return any(name.startswith(prefixes) for name in os.environ)
