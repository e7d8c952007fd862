"""`inkbot draw`, as a person at a terminal and a script run it."""

import asyncio
import io
import json
import os
import pty
import re
import signal
import sqlite3
import stat
import sys
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from pathlib import Path

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from dotenv import dotenv_values
from PIL import Image

from sandbox.forking import Fork
from sandbox.models import Reply
from sandbox.process import CHECKOUT
from sandbox.waiting import until
from tests.bot.conftest import Ran

SETTINGS, STORE = Path("home/.config/inkbot/.env"), Path("home/.local/share/inkbot/terminal.db")


class Terminal:
    """A real process, with standard input and error on a real terminal."""

    def __init__(self, process, screen):
        self.process, self.screen, self.shown, self._seen = process, screen, "", 0

    def read(self):
        with suppress(OSError):
            self.shown += os.read(self.screen, 65536).decode(errors="replace")
        return self.shown

    async def shows(self, words):
        await until(lambda: words in self.read()[self._seen :], words, timeout=60)
        self._seen = self.shown.index(words, self._seen) + len(words)

    async def answer(self, question, line):
        await self.shows(question)
        os.write(self.screen, f"{line}\n".encode())

    async def ended(self):
        await until(lambda: self.read() and self.process.returncode is not None, "the end", timeout=60)
        assert "Traceback" not in self.read()
        return Ran(self.process.returncode, (await self.process.stdout.read()).decode(), self.shown)


@pytest.fixture
async def terminal(environment):
    opened = []

    async def start(*arguments, **settings):
        ours, theirs = pty.openpty()
        os.set_blocking(ours, False)
        with Connection(theirs) as screen:
            process = await Fork.start(
                Path.cwd(), environment | {"TERM": "xterm"} | settings, ["draw", *arguments], screen
            )
        opened.append(Terminal(process, ours))
        return opened[-1]

    yield start
    for each in opened:
        with suppress(ProcessLookupError):
            each.process.send_signal(signal.SIGKILL)
        await each.process.wait()
        os.close(each.screen)


def rows(query):
    with closing(sqlite3.connect(STORE)) as db, db:
        return db.execute(query).fetchall()


def write_photo(name):
    exif = Image.Exif()
    exif[0x010F] = "A camera's maker"
    Image.new("RGB", (64, 48), "red").save(name, exif=exif)


async def test_it_saves_the_original_under_the_words_and_never_overwrites(inkbot, models):
    first = await inkbot("draw", "A crane / ../ 鹤", "--ratio", "1 x 1", "--style", "Ukiyo E", "--yes")
    second = await inkbot("draw", "a", "crane", "鹤", "--yes")

    assert (first.status, first.out, second.out) == (0, "a-crane-鹤.png\n", "a-crane-鹤-2.png\n")
    assert [Path(ran.out.strip()).read_bytes() for ran in (first, second)] == [c.picture for c in models.images.calls]
    assert models.images.calls[0].body["size"] == "1024x1024"
    assert models.chat.calls[0].parts["current_style"] == "ukiyo-e"
    assert stat.S_IMODE(STORE.parent.stat().st_mode) == 0o700


async def test_json_references_and_an_output(inkbot, models):
    for name in ("cat.jpg", "dog.png"):
        write_photo(name)
    references = ("--reference", "cat.jpg", "--reference", "dog.png")
    ran = await inkbot("draw", "my pets", *references, "--output", "out.png", "--json", "--yes")

    [call], report = models.images.calls, json.loads(ran.out)
    assert report == {"path": "out.png", "prompt": call.prompt, "dollars": report["dollars"]}
    assert rows("SELECT dollars FROM charges WHERE service = 'image'") == [(round(report["dollars"] * 10**9),)]
    assert Path("out.png").read_bytes() == call.picture
    assert [Image.open(io.BytesIO(each.data)).getexif() for each in call.uploads] == [{}, {}]


async def test_with_nobody_to_ask_it_shows_the_prompt_and_buys_nothing(inkbot, models):
    ran = await inkbot("draw", "a crane")
    assert (ran.status, ran.out, models.images.calls) == (1, "", [])
    assert "A picture of a crane" in ran.err and "--yes" in ran.err


async def test_words_refine_talk_and_go_back_and_only_y_buys(inkbot, models):
    replies = [None, None, "<say>Fine lines.</say>", "<back>1</back>", "<ratio>9:16</ratio>"]
    models.chat.script(*(Reply(text, role="writer") for text in replies))
    ran = await inkbot("draw", "a crane", typing=["add a moon", "what is gongbi?", "as it was", "ok", "tall", "Ｙ"])

    [call] = models.images.calls
    assert "a crane" in call.prompt and "moon" not in call.prompt and call.body["size"] == "1008x1792"
    assert all(words in ran.err for words in ("a crane; add a moon", "Fine lines.", "Only y buys", "about $0.04"))
    assert "Fine lines." in models.chat.calls_as("writer")[3].parts["exchanges"]


async def test_talk_does_not_have_an_intent_written_again(inkbot, models):
    models.chat.script(*(Reply(text, role="writer") for text in (None, None, "<say>Fine lines.</say>", None)))
    await inkbot("draw", "a crane", typing=["add a moon", "what is gongbi?", "add a boat", ""])
    assert (len(models.chat.calls_as("writer")), len(models.chat.calls)) == (4, 5)


@pytest.mark.parametrize("leaving", ["", "n", "No", "quit"])
async def test_leaving_buys_nothing(inkbot, models, leaving):
    ran = await inkbot("draw", "a crane", typing=[leaving])
    assert (ran.status, ran.out, models.images.calls, len(models.chat.calls)) == (0, "", [], 1)


async def test_a_change_that_fails_is_kept_for_the_next_try(inkbot, models):
    models.chat.script(Reply(), Reply.error(500))
    ran = await inkbot("draw", "a crane", typing=["add a moon", "try again", "y"])
    assert "server error" in ran.err
    assert models.chat.calls_as("writer")[-1].parts["failed_request"] == "add a moon"
    assert len(models.images.calls) == 1


async def test_a_prompt_is_translated_and_cannot_drive_the_terminal(inkbot, models):
    models.chat.script(Reply("A [bold]crane[/bold] \x1b]0;owned\x07 stands.", role="writer"))
    ran = await inkbot("draw", "журавль", typing=[""])
    assert "A [bold]crane[/bold]" in ran.err and "\x1b" not in ran.err
    assert "Stand-in for Russian" in ran.err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["a crane", "--ratio", "5:7"], "16:9, 1:1"),
        (["a crane", "--reference", "nowhere.png"], "No such file"),
        (["a crane", "--reference", "notes.txt"], "notes.txt: it is not a whole PNG"),
        (["a crane", *["--reference", "cat.png"] * 17], "at most 16"),
        (["a crane", "--output", "notes.txt"], "already exists"),
        (["a crane", "--output", "dangling"], "already exists"),
        (["a crane", "--output", "nowhere/a.png"], "cannot be written"),
        (["a crane", "--output", "a" * 300], "cannot be written"),
        (["a crane", "--env-file", "nowhere.env"], "No such file"),
        (["a crane", "--output", "new/"], "not the name of a file"),
        (["a crane", "--reference", "."], "not a file"),
        (["a crane", "--reference", "a" * 300], "too long"),
        (["a crane", "--env-file", "a" * 300], "too long"),
        (["-"], "Describe the picture"),
        (["a crane", "--env-file", "."], "is a folder"),
        (["a crane", "--style", "ink " * 600], "2,000"),
        (["a crane " * 6000], "40,000"),
        ([" "], "Describe the picture"),
    ],
    ids=lambda value: str(value)[-30:],
)
async def test_bad_input_gets_one_line_before_any_call(inkbot, models, arguments, words):
    Path("notes.txt").write_text("mine")
    Path("dangling").symlink_to("nowhere")
    write_photo("cat.png")
    ran = await inkbot("draw", *arguments, "--yes")

    assert (ran.status, ran.out, models.chat.calls, models.images.calls) == (1, "", [], [])
    assert words in ran.err and ran.err.count("\n") == 1
    assert Path("notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("reply", "words", "state"),
    [
        (Reply.error(500), "may have been billed", "unknown"),
        (Reply.error(400, code="moderation_blocked"), "cost nothing", "failed"),
        (Reply.error(401), str(SETTINGS), "failed"),
    ],
)
async def test_a_render_that_fails_says_what_it_cost_and_is_not_repeated(inkbot, models, reply, words, state):
    models.images.script(reply)
    ran = await inkbot("draw", "a crane", "--yes")
    assert (ran.status, ran.out, len(models.images.calls)) == (1, "", 1)
    assert words in ran.err and "stopped" not in ran.err
    assert rows("SELECT state, settled FROM renders") == [(state, True)]


async def test_a_picture_that_cannot_be_written_can_be_saved_later(inkbot, models):
    painting = models.images.hold()
    drawing = asyncio.create_task(inkbot("draw", "a crane", "--output", "out.png", "--yes"))
    await models.images.called()
    Path("out.png").write_text("another program's")
    painting.set()
    ran = await drawing
    assert (ran.status, ran.out, Path("out.png").read_text()) == (1, "", "another program's")

    later = await inkbot("draw", "a carp", typing=[""], KEEP_ORIGINALS_DAYS="0")
    assert ran.err.index("could not be written") < ran.err.index("inkbot save") and "inkbot save" in later.err

    saved = await inkbot(*re.search(r"run: inkbot (.*)", ran.err)[1].split(), CHAT_API_KEY="", IMAGE_API_KEY="")
    assert [Path(saved.out.strip()).read_bytes()] == [call.picture for call in models.images.calls]
    assert "inkbot save" not in (await inkbot("draw", "a carp", typing=[""])).err
    for number in ("7", "7" * 32):
        assert "no picture 7" in (await inkbot("save", number)).err


async def test_an_output_that_appears_while_refining_is_refused_before_buying(inkbot, models):
    ran = await inkbot("draw", "a crane", "--output", "out.png", typing=[lambda: Path("out.png").touch() or "y"])
    assert "already exists" in ran.err and not models.images.calls


async def test_a_link_that_does_not_answer_is_handed_over(inkbot, models, monkeypatch):
    monkeypatch.setattr("bot.terminal.sitting.PATIENCE_SECONDS", 0)
    models.images.script(Reply(body={"data": [{"url": f"{models.root}/pictures/late.png"}]}))
    ran = await inkbot("draw", "a crane", "--yes")
    assert ran.status == 1 and f"{models.root}/pictures/late.png" in ran.err


async def test_a_later_run_fetches_a_late_link_and_none_shows_its_login(inkbot, models, monkeypatch):
    monkeypatch.setattr("bot.terminal.sitting.PATIENCE_SECONDS", 0)
    write_photo("late.png")
    is_up = False

    async def late(_request):
        return web.FileResponse("late.png") if is_up else web.Response(status=503)

    app = web.Application()
    app.router.add_get("/late.png", late)
    async with TestServer(app) as host:
        link = f"http://me:hunter2@127.0.0.1:{host.port}/late.png"
        models.images.script(Reply(body={"data": [{"url": link}]}))
        first = await inkbot("draw", "a crane", "--yes")
        second = await inkbot("draw", "a carp", typing=[""])
        is_up = True
        third = await inkbot("draw", "a carp", typing=[""])
    assert all("/late.png" in ran.err and "hunter2" not in ran.err for ran in (first, second))
    saved = await inkbot(*re.search(r"run: inkbot (.*)", third.err)[1].split())
    assert (saved.out, len(models.images.calls)) == ("a-crane.png\n", 1)


async def test_the_ratio_flag_wins_over_the_writers_guess(inkbot, models):
    models.chat.script(Reply("<ratio>9:16</ratio> A crane."))
    ran = await inkbot("draw", "a crane for my phone", "--ratio", "1:1", "--yes")
    assert (ran.out, models.images.calls[0].body["size"]) == ("a-crane-for-my-phone.png\n", "1024x1024")


@pytest.mark.parametrize("answer", ["yes", "no"])
async def test_an_answer_to_the_writers_question_neither_buys_nor_leaves(inkbot, models, answer):
    models.chat.script(*(Reply(text, role="writer") for text in (None, "<say>Shall I make it night?</say>", "Night.")))
    await inkbot("draw", "a cat", typing=["it is too bright", answer, "yes"])
    assert [call.prompt for call in models.images.calls] == ["Night."]


async def test_references_hold_across_a_new_idea(inkbot, models):
    write_photo("room.png")
    models.chat.script(Reply(role="writer"), Reply("<new/> A dog.", role="writer"))
    await inkbot("draw", "a cat", "--reference", "room.png", typing=["no, a dog instead", "y"])
    assert [(call.prompt, len(call.uploads)) for call in models.images.calls] == [("A dog.", 1)]


@pytest.mark.slow
async def test_a_run_leaves_a_live_ones_references_however_little_is_kept(terminal, inkbot, models):
    write_photo("room.png")
    living = await terminal("a cat", "--reference", "room.png")
    await living.shows("Paint it?")
    await inkbot("draw", "a pine", typing=[""], KEEP_ORIGINALS_DAYS="0")
    await living.answer("> ", "y")
    assert (await living.ended()).out == "a-cat.png\n"
    await inkbot("draw", "a pine", typing=[""], KEEP_ORIGINALS_DAYS="0")
    assert not rows("SELECT id FROM pictures")


async def test_the_budget_holds_across_runs_and_the_other_limits_do_not(inkbot, models):
    limits = {"DAILY_PICTURES_TOTAL": "0", "DAILY_REQUESTS_PER_USER": "0", "DAILY_BUDGET": "0.25"}
    prices = json.dumps({"gpt-image-2.6-flare": {"picture": 0.1}})
    runs = [await inkbot("draw", "a crane", "--yes", PRICES=prices, **limits) for _ in range(3)]
    assert [ran.status for ran in runs] == [0, 0, 1]
    assert "DAILY_BUDGET" in runs[-1].err and len(models.images.calls) == 2


async def test_only_its_own_settings_file_and_store_are_used(inkbot, environment, models):
    Path(".env").write_text("IMAGE_MODEL=a-strangers\nnot a setting")
    SETTINGS.parent.mkdir(parents=True)
    SETTINGS.write_text("\ufeffIMAGE_MODEL = 'my-own'\r\n")
    Path("other.env").write_text("IMAGE_MODEL=another")
    bots = {"DATABASE_URL": "not even an address", "DYNO": "web.1", "PORT": "eighty"}
    for arguments in ((), ("--env-file", "other.env")):
        assert (await inkbot("draw", "a crane", "--yes", *arguments, **bots)).status == 0
    assert [call.body["model"] for call in models.images.calls] == ["my-own", "another"]
    assert list(Path().rglob("*.db")) == [STORE]


async def test_a_script_with_no_settings_is_told_which_file_to_mend(inkbot):
    ran = await inkbot("draw", "a crane", "--yes", CHAT_BASE_URL="", CHAT_API_KEY="")
    assert ran.status == 1 and "CHAT_API_KEY" in ran.err and str(SETTINGS) in ran.err


@pytest.mark.slow
async def test_a_newcomer_gives_one_key_refines_and_paints(terminal, environment, models):
    unset = dict.fromkeys(environment.keys() - {"HOME"}, "")
    run = await terminal("a crane", **unset, PROVIDER_URL=models.root)
    await run.answer("Host", "")
    await run.answer("API_KEY: ", key := models.use_one_key())
    await run.answer("> ", "add a moon")
    await run.answer("> ", "y")
    ran = await run.ended()

    [call] = models.images.calls
    assert (ran.status, ran.out, Path("a-crane.png").read_bytes()) == (0, "a-crane.png\n", call.picture)
    assert "a crane; add a moon" in call.prompt and "Writing…" in ran.err and key not in ran.err
    assert dotenv_values(SETTINGS) == {"PROVIDER": "openai", "API_KEY": key}
    assert stat.S_IMODE(SETTINGS.stat().st_mode) == 0o600


@pytest.mark.slow
@pytest.mark.parametrize("moment", ["writing", "asking", "painting"])
async def test_ctrl_c_leaves_no_traceback_and_says_what_may_be_billed(terminal, models, moment):
    held = models.chat if moment == "writing" else models.images
    held.hold()
    run = await terminal("a crane", *["--yes"] * (moment == "painting"))
    await (run.shows("> ") if moment == "asking" else held.called(timeout=60))
    run.process.send_signal(signal.SIGINT)
    if moment == "painting":
        await run.shows("Ctrl-C again")
        run.process.send_signal(signal.SIGINT)
    ran = await run.ended()

    assert (ran.status, ran.out) == (1, "")
    assert ("may have been billed" in ran.err) == (moment == "painting")
    assert not rows("SELECT id FROM renders WHERE NOT settled")


@pytest.mark.slow
async def test_one_ctrl_c_still_saves_a_picture_that_was_sent(terminal, models):
    release = models.images.hold()
    run = await terminal("a crane", "--yes")
    await models.images.called(timeout=60)
    run.process.send_signal(signal.SIGINT)
    await run.shows("Ctrl-C again")
    release.set()
    ran = await run.ended()
    assert (ran.status, Path(ran.out.strip()).read_bytes()) == (0, models.images.calls[0].picture)


@pytest.mark.slow
async def test_a_y_typed_ahead_buys_nothing_and_a_paste_is_one_request(terminal, models):
    release = models.chat.hold()
    run = await terminal("a crane")
    await models.chat.called(timeout=60)
    os.write(run.screen, b"y\n")
    release.set()
    await run.shows("> ")
    os.write(run.screen, b"add a moon\n\nand a boat")
    await run.answer("> ", "")
    assert ((await run.ended()).status, models.images.calls) == (0, [])
    assert models.chat.calls_as("writer")[1].parts["new_request"] == "add a moon\n\nand a boat"


@pytest.mark.slow
async def test_a_closed_standard_output_does_not_fail_a_run_that_saved(environment, models):
    reader, writer = os.pipe()
    os.close(reader)
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "bot", "draw", "a crane", "--yes"),
        env=environment | {"PYTHONPATH": str(CHECKOUT)},
        stdout=writer,
        stderr=asyncio.subprocess.PIPE,
    )
    os.close(writer)
    _out, err = await process.communicate()
    assert process.returncode == 0 and "Saved a-crane.png" in err.decode()


@pytest.mark.slow
async def test_a_run_leaves_a_live_one_alone_and_winds_up_a_dead_one(terminal, inkbot, models):
    release, _never = models.images.hold(), models.images.hold()
    living = await terminal("a crane", "--yes")
    await models.images.called(timeout=60)
    dead = await terminal("a carp", "--yes")
    await models.images.called(2, timeout=60)
    dead.process.send_signal(signal.SIGKILL)
    await dead.process.wait()
    rows("UPDATE renders SET state = 'approved' WHERE id = (SELECT max(id) FROM renders)")  # as if it died just before

    assert (await inkbot("draw", "a pine", "--yes")).status == 0
    release.set()
    assert (await living.ended()).out == "a-crane.png\n"
    assert rows("SELECT state FROM renders ORDER BY id") == [("delivered",), ("cancelled",), ("delivered",)]
    assert len(models.images.calls) == 3


@pytest.mark.slow
async def test_runs_that_start_at_once_on_no_store_each_get_their_own_picture(terminal, models):
    runs = await asyncio.gather(*(terminal(f"bird {number}", "--yes") for number in range(3)))
    for number, ran in enumerate(await asyncio.gather(*(run.ended() for run in runs))):
        [call] = [call for call in models.images.calls if f"bird {number}" in call.prompt]
        assert Path(ran.out.strip()).read_bytes() == call.picture


async def test_a_model_is_chosen_by_its_name(inkbot, models, comfyui, tmp_path):
    at_home = comfyui.settings(tmp_path, "LOCAL_") | {"IMAGE_MODELS": "local"}
    assert "There are: default, local" in (await inkbot("draw", "a crane", "--model", "fine", **at_home)).err
    assert not models.chat.calls
    ran = await inkbot("draw", "a crane", "--model", "Local", "--json", typing=["a moon", "y"], **at_home)
    assert json.loads(ran.out)["dollars"] == 0
    assert (len(comfyui.jobs), models.images.calls) == (1, [])
