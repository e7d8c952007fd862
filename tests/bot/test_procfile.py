"""A host with a buildpack installs requirements.txt, and runs the Procfile's command in the checkout."""

import asyncio
import re
import subprocess
import tomllib
import venv
from importlib import metadata

import pytest

from sandbox.process import CHECKOUT, BotProcess


@pytest.fixture
def dyno(tmp_path):
    """The bot's packages, uninstalled, and a Python that has what requirements.txt pins and nothing else."""
    venv.create(tmp_path / "python", symlinks=True)
    (libraries,) = tmp_path.glob("python/lib/*/site-packages")
    for name, version in re.findall(r"(?m)^([\w.-]+)==(\S+)", (CHECKOUT / "requirements.txt").read_text()):
        installed = metadata.distribution(name)
        assert installed.version == version
        for top in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
            if not (libraries / top).exists():
                (libraries / top).symlink_to(installed.locate_file(top))
    wheel = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    for package in wheel["packages"]:
        (tmp_path / package).symlink_to(CHECKOUT / package)
    return tmp_path


@pytest.mark.slow
@pytest.mark.new_database
async def test_the_procfiles_command_runs_on_requirements_txt_alone(dyno, stage, site, ann, database_url, monkeypatch):
    async def as_the_host_does(folder, environment, _arguments):
        command = (CHECKOUT / "Procfile").read_text().removeprefix("web:").strip()
        environment |= {"PATH": f"{dyno}/python/bin", "PYTHONPATH": ""}
        return await asyncio.create_subprocess_shell(
            f"exec {command}", cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )

    monkeypatch.setattr(BotProcess, "launch", staticmethod(as_the_host_does))
    assert subprocess.run([dyno / "python/bin/python", "-c", "import pytest"], capture_output=True).returncode
    async with stage.bot(dyno, DATABASE_URL=database_url, PORT=site.port, ALLOWED_USERS=str(ann.id)) as bot:
        await bot.listening(stage.telegram)
        await site.health(200)
        ann.say("/illustrate A fox found a lantern. She carried it home. The village woke to its light.")
        ann.press(await ann.chat.next_with("📝 Prompts"), "✅")
        ann.press(await ann.chat.next_with("PDF", timeout=60), "PDF")

        assert (await ann.chat.next_document(timeout=60)).file.data.startswith(b"%PDF")
        assert await bot.stop() == 0
