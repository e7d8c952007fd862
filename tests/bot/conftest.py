import asyncio
import os
import socket
import sys
from dataclasses import dataclass

import aiohttp
import pytest

from bot import cli, logs
from bot.terminal import console
from sandbox.loopback import HOST
from sandbox.waiting import PATIENCE


class Site:
    """What the bot serves on PORT."""

    def __init__(self, port):
        self.port, self.url = str(port), f"http://{HOST}:{port}"

    async def request(self, method, path, **options):
        async with aiohttp.request(method, self.url + path, **options) as response:
            return response.status, await response.text()

    async def health(self, status, words=""):
        """Waits until /healthz answers so, and returns its text."""
        async with asyncio.timeout(3 * PATIENCE):
            while True:
                try:
                    answer = await self.request("GET", "/healthz")
                except aiohttp.ClientConnectionError:
                    answer = None, ""
                if answer[0] == status and words in answer[1]:
                    return answer[1]
                await asyncio.sleep(0.25)


@pytest.fixture
def spare_port():
    """Gives ports that refuse connections until a server takes them. Being bound, no other test is handed them."""
    held = []

    def reserve():
        held.append(socket.socket())
        held[-1].setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        held[-1].bind((HOST, 0))
        return held[-1].getsockname()[1]

    yield reserve
    for each in held:
        each.close()


@pytest.fixture
def site(spare_port):
    return Site(spare_port())


@pytest.fixture
def process(stage, tmp_path, ann):
    """Makes an `inkbot` process that lets Ann in."""
    return lambda *arguments, **settings: stage.bot(tmp_path, *arguments, ADMIN_IDS=str(ann.id), **settings)


@pytest.fixture
def approved(ann):
    """Has Ann ask for a picture and approve its card."""

    async def approve(request="a crane"):
        ann.say(f"/new {request}")
        card = await ann.chat.next_with("Approve")
        await ann.press(card, "Approve")
        return card

    return approve


@dataclass
class Ran:
    status: int
    out: str
    err: str


@pytest.fixture
def environment(stage, tmp_path):
    models = {name: value for name, value in stage.environment.items() if not name.startswith("TELEGRAM")}
    return models | {"HOME": str(tmp_path / "home"), "SSL_CERT_DIR": os.environ["SSL_CERT_DIR"]}


@pytest.fixture
def inkbot(monkeypatch, environment, capfd):
    """Runs the command in this process. With `typing`, someone is there to answer its questions."""
    monkeypatch.setattr(logs, "set_up", lambda *_: None)  # or it would take the log away from pytest

    def main():
        try:
            cli.main()
        except SystemExit as ended:
            print(ended.code, file=sys.stderr)
            return 1
        return 0

    async def run(*arguments, typing=None, **settings):
        def ask(question):
            console.show(question)
            answer = typing.pop(0)
            return answer() if callable(answer) else answer

        monkeypatch.setattr(os, "environ", environment | settings)
        monkeypatch.setattr(sys, "argv", ["inkbot", *arguments])
        monkeypatch.setattr(console, "is_attended", lambda: typing is not None)
        monkeypatch.setattr(console, "ask", ask)
        ran = Ran(await asyncio.to_thread(main), *capfd.readouterr())
        assert not typing and "Traceback" not in ran.err, ran.err
        return ran

    return run
