import shutil
import sqlite3
import time
from contextlib import aclosing, closing
from pathlib import Path

import pytest

from sandbox.telegram.messages import Message, Version
from storage import copying
from storage.database import Database

FIXTURES = Path(__file__).parent.parent / "fixtures"


@pytest.fixture
def old_store():
    """Makes an empty database hold what a fixture holds, in that fixture's own schema."""

    async def restore(name, url, *, as_of_now=False):
        shutil.copyfile(FIXTURES / name, "old.db")
        if as_of_now:  # or its people would have been silent for too long to go on
            with closing(sqlite3.connect("old.db")) as db, db:
                db.execute("UPDATE seats SET active_at = ?", [time.time()])
        async with aclosing(Database("sqlite:///old.db")) as old, aclosing(Database(url)) as new:
            if new.file:
                shutil.copyfile("old.db", new.file)
            else:
                await copying.copy(old, new)

    return restore


@pytest.fixture
def old_chats(telegram, admin):
    """Puts back what a fixture's chats showed. Gives their people, by the name of the chat."""

    def restore(chats):
        found = {name: admin if name == "Ada" else telegram.person(chat["id"], name) for name, chat in chats.items()}
        for name, person in found.items():
            for shown in chats[name]["messages"]:
                keyboard = [
                    [{"text": label, "callback_data": data}] for label, data in shown.get("buttons", {}).items()
                ]
                version = Version(shown.get("text", ""), keyboard=keyboard)
                person.chat.post(Message(person.chat, telegram.bot, [version]))
        telegram.updates.next_id = 800_001
        return found

    return restore
