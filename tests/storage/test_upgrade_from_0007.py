"""From schema 0007, on both databases. Never make the fixtures again.

The database holds Ann's picture, a character, a sheet of sketches, a set, a card and a limit of her own. The JSON file
holds what her chat showed, with each text cut short.
"""

import json
import re

import pytest

from sandbox.process import CHECKOUT
from sandbox.telegram.messages import Message, Version

SHOWN = json.loads((CHECKOUT / "tests/fixtures/schema-0007.json").read_text("utf-8"))


@pytest.mark.new_database
async def test_what_it_stored_is_still_used(old_store, database_url, idle_bot, telegram, ann, models):
    await old_store("schema-0007.db", database_url)
    for shown in SHOWN:
        keyboard = [[{"text": label, "callback_data": data}] for label, data in shown["buttons"].items()]
        ann.chat.post(Message(ann.chat, telegram.bot, [Version(shown["text"], keyboard=keyboard)]))
    telegram.updates.next_id = 800_001
    await idle_bot.start()

    def press(button):
        ann.press(next(each for each in ann.chat.messages[len(SHOWN) - 1 :: -1] if each.now.button(button)), button)

    for button in ("Paint 2", "Approve"):  # the first works from its sketch, and the second from the character
        press(button)
        await ann.chat.next_picture()
    assert [len(call.uploads) for call in models.images.calls] == [1, 1]
    press("PDF")
    assert (await ann.chat.next_document()).file.data.startswith(b"%PDF")
    left, used, *_clock = re.findall(r"\d+", (await ann.chat.answer_to(ann.say("/usage"))).text)
    assert int(left) + int(used) == 30
