"""What the hosts in the manual ask of the repository."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from bot.settings import SetupError

ROOT = Path(__file__).parent.parent
DOCKERFILE = (ROOT / "Dockerfile").read_text()


def test_railway_finds_no_volume_and_heroku_a_python():
    assert not re.search(r"(?m)^VOLUME", DOCKERFILE)
    assert re.fullmatch(r"3\.\d+\n", (ROOT / ".python-version").read_text())


@pytest.mark.parametrize(
    ("arguments", "started"),
    [
        ("", "inkbot"),
        ("doctor --paint", "inkbot doctor --paint"),
        ("--help", "inkbot --help"),
        ((ROOT / "Procfile").read_text().removeprefix("web:"), "python -m bot"),
    ],
)
def test_the_entrypoint_takes_inkbots_arguments_or_the_procfiles_command(tmp_path, arguments, started):
    for name in ("inkbot", "python"):
        (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@"')
        (tmp_path / name).chmod(0o755)
    entrypoint = json.loads(re.search(r"(?m)^ENTRYPOINT (.*)", DOCKERFILE)[1])
    ran = subprocess.run(
        [*entrypoint, *arguments.split()], env={"PATH": f"{tmp_path}:/bin"}, capture_output=True, text=True
    )
    assert ran.stdout.strip() == started


@pytest.mark.parametrize(
    ("environment", "cure"),
    [
        (dict(re.findall(r"(?m)^ENV (\w+)=(.*)", DOCKERFILE)), "docker run -v"),
        ({"RAILWAY_ENVIRONMENT_NAME": "production"}, "Attach a volume"),
        ({"DOKKU_APP_TYPE": "dockerfile", "DYNO": "web.1"}, "storage:mount"),
    ],
)
async def test_sqlite_is_not_kept_where_a_deploy_wipes_it(idle_bot, monkeypatch, tmp_path, environment, cure):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    mounts = {Path("/")}
    monkeypatch.setattr("os.path.ismount", mounts.__contains__)
    with pytest.raises(SetupError, match=cure):
        await idle_bot.start(DATABASE_URL="sqlite:///new.db")
    assert not Path("new.db").exists()

    await idle_bot.start(ALLOW_UNMOUNTED_DATABASE="on")
    mounts.add(tmp_path.parent)
    await idle_bot.restart(ALLOW_UNMOUNTED_DATABASE="")
