"""What the hosts in the manual ask of the repository."""

import json
import re
import subprocess
from pathlib import Path

import pytest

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
