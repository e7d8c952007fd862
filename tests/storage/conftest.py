import shutil
from contextlib import aclosing
from pathlib import Path

import pytest

from sandbox.telegram.messages import Message, Version
from storage import copying
from storage.database import Database

FIXTURES = Path(__file__).parent.parent / "fixtures"


@pytest.fixture
def old_store():
    """Makes an empty database hold what a fixture holds, in that fixture's own schema."""

    async def restore(name, url):
        shutil.copyfile(FIXTURES / name, "old.db")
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
