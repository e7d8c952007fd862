"""Code that was written against release 1, by its manual, still does what it did."""

import asyncio
import subprocess
import sys
from contextlib import aclosing
from pathlib import Path

from handlers.app import App, Work
from handlers.drafting import EXACT
from handlers.notice import Notice
from handlers.parts import part_of
from handlers.window import Window

from handlers import loop, routes, turns
from handlers.ui.catalogue import _
from handlers.ui.messenger import Content
from storage import sqlite
from storage.database import Database
from storage.records import FIRST_RENDER, Draft, Opening, RenderState, Seat
from storage.store import Store


async def test_a_command_with_a_work_of_its_own(bot, ann, models, monkeypatch):
    async def haiku(visit):
        if not visit.text:
            raise Notice(_("A haiku about what?"))
        assert not any(job.opening.kind == "haiku" for job in visit.app.jobs.values())
        await turns.begin(visit, Opening("haiku", subject={"lines": 3}), part_of(visit))

    async def compose(job):
        async def think():
            return {"poem": await job.complete([{"role": "user", "content": job.request.text}])}

        await job.show(Content(f"{(await job.outcome(think))['poem']} in {job.opening.subject['lines']} lines"))

    monkeypatch.setitem(routes.COMMANDS, "haiku", routes.Command(haiku, "A haiku"))
    monkeypatch.setitem(routes.WORKS, "haiku", Work(compose))

    assert (await ann.chat.answer_to(ann.say("/haiku"))).text == "A haiku about what?"
    assert (await ann.chat.answer_to(ann.say("/haiku frogs"))).text == "OK in 3 lines"
    assert models.chat.calls[0].user == "frogs"


async def test_a_command_that_passes_its_words_on(bot, ann, models, monkeypatch):
    async def more(visit):
        await turns.hear(visit, part_of(visit), None)

    async def just(visit):
        await turns.hear(visit, part_of(visit), Opening(subject={EXACT: True}))

    monkeypatch.setattr(routes, "COMMANDS", {"more": routes.Command(more), "just": routes.Command(just)})
    models.chat.hold("writer")
    ann.say("/more a crane")
    await models.chat.called()
    ann.say("/more on a pine")
    assert "a crane on a pine" in (await ann.chat.next_with("Approve")).text
    ann.say("/just a circle")
    assert "Exact words" in (await ann.chat.next_with("Approve")).text


async def test_a_command_that_is_handled_as_plain_words(bot, ann, monkeypatch):
    monkeypatch.setitem(routes.COMMANDS, "more", routes.Command(loop.describe))
    ann.say("/more a crane")
    assert "a crane" in (await ann.chat.next_with("Approve")).text


def test_a_file_that_the_routes_import_may_use_the_old_names():
    """Then none of these may import the routes in turn."""
    code = "import sys, handlers.app, released.wrappers; sys.exit('handlers.routes' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2]).returncode == 0


def test_an_app_holds_what_it_was_given():
    bell, works = asyncio.Event(), {}
    app = App(*[None] * 8, works, {1}, Window(1, 1), bell)
    assert (app.works, app.admins, app.jobs) == (works, {1}, {})
    assert app.painter_bell is bell


async def test_the_ledger_takes_one_picture_at_a_time(database_url):
    async with aclosing(Database(database_url)) as database:
        store, seat = Store(database), Seat(1, 0, 1)
        words = {"request": "a crane", "prompt": "A crane.", "style": "none", "ratio": "1:1", "language": "en"}
        await store.drafts.add_variant(
            Draft(id=1, **vars(seat), turn_id=1, parent_id=None, root_id=1, depth=1, **words)
        )
        first, second = [
            await store.ledger.approve(key, seat, 1, follows=FIRST_RENDER, reply_to=None, quota={}) for key in (2, 3)
        ]
        assert (first.id, second) == (2, None)
        await store.ledger.store((await store.ledger.claim()).id, b"a picture", None, None, 0)
        assert (await store.ledger.get(1, 2)).state == RenderState.STORED
        assert (await store.pictures.get(2)).data == b"a picture"
        for state in (RenderState.UNDELIVERABLE, RenderState.DELIVERED):
            await store.ledger.mark_told(await store.ledger.get(1, 2), state, "a file id")
            assert (await store.ledger.get(1, 2)).state == state
        assert await store.pictures.gallery(seat) == [2]


async def test_a_sqlite_connection_has_its_pragmas():
    async with sqlite.connect("other.db") as db:
        assert await db.execute_fetchall("PRAGMA foreign_keys") == [(1,)]
