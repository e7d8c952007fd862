"""What a message means, as a table."""

from dataclasses import fields, replace

import pytest

from handlers.context.reading import Words
from handlers.conversation.meaning import (
    Begins,
    Commands,
    Joins,
    Known,
    NotForTheBot,
    Said,
    SoundsLikeApproval,
    StrayFile,
    Unusable,
    meaning_of,
)
from storage.records import Attachment, Opening, Turn
from storage.seats import Standing

CURRENT, OLDER = 7, 3  # drafts
NEW_IDEA, GOES_ON, FROM_OLDER = Begins(Opening()), Begins(Opening(parent_id=CURRENT)), Begins(Opening(parent_id=OLDER))
QUESTION = Opening("cover")
WRITING = Turn(id=9, chat_id=1, topic_id=0, person_id=1, opening=GOES_ON.opening, name="Ann", language="en")

GROUP = {"is_private": False}
NAMED = {"names_the_bot": True}
PHOTO, VOICE, FILE = ({"attachment": kind, "is_text": False} for kind in Attachment)
ASKED = {"standing": Standing(CURRENT, asked=QUESTION)}
TO_CARD = {"replies_to_draft": OLDER}
TO_PICTURE = TO_CARD | {"replies_to_picture": True}
TO_QUESTION = {"question": QUESTION}
TO_SOMEONE = {"replies_to_someone": True}

TABLE = {
    "first words": ("a crane", {"standing": Standing()}, NEW_IDEA),
    "more words": ("add a moon", {}, GOES_ON),
    "a voice note": ("", VOICE, GOES_ON),
    "a photo": ("as a scholar", PHOTO, NEW_IDEA),
    "after a long silence": ("a carp", {"is_fresh": False, "running": WRITING} | ASKED, NEW_IDEA),
    "while a prompt is written": ("in snow", {"running": WRITING}, Joins(9)),
    "a photo, meanwhile": ("", PHOTO | {"running": WRITING}, Joins(9)),
    "a reply to the same card, meanwhile": ("in snow", {"replies_to_draft": CURRENT, "running": WRITING}, Joins(9)),
    "a reply to another card, meanwhile": ("in snow", TO_CARD | {"running": WRITING}, FROM_OLDER),
    "a command, meanwhile": ("a carp", {"command": "draw", "running": WRITING}, Commands("draw")),
    "an unknown command": ("", {"command": "dance"}, Commands("dance")),
    "a reply to a card": ("in snow", TO_CARD | ASKED, FROM_OLDER),
    "a reply to a picture": ("in snow", TO_PICTURE, FROM_OLDER),
    "a reply to an erased card": ("a carp", TO_CARD | {"draft_is_erased": True, "standing": Standing()}, NEW_IDEA),
    "a reply to a question": ("an article", TO_QUESTION, Begins(QUESTION)),
    "words after a question": ("an article", ASKED, Begins(QUESTION)),
    "a file that was asked for": ("", FILE | ASKED, Begins(QUESTION)),
    "a file that was not": ("", FILE, StrayFile()),
    "a sticker": ("", {"is_text": False}, Unusable()),
    "a video with a caption": ("look", {"is_text": False}, Unusable()),
    "a forwarded post with a video": ("a storm", {"is_text": False, "is_forwarded": True}, GOES_ON),
    "approve, typed": ("✅ Approve!", ASKED, SoundsLikeApproval()),
    "ok": ("OK.", {}, SoundsLikeApproval()),
    "好的": ("好的！", TO_CARD, SoundsLikeApproval()),
    "ok as an answer": ("ok", ASKED, Begins(QUESTION)),
    "ok as a caption": ("ok", PHOTO, NEW_IDEA),
    "a service message": ("", {"is_automatic": True}, NotForTheBot()),
    "another bot's command": ("", {"command": "draw", "is_for_another_bot": True}, NotForTheBot()),
    "group: talk": ("lunch?", GROUP | ASKED | {"running": WRITING}, NotForTheBot()),
    "group: a reply to someone": ("yes", GROUP | TO_SOMEONE, NotForTheBot()),
    "group: a comment on a picture": ("lovely", GROUP | TO_PICTURE, NotForTheBot()),
    "group: a sticker on a card": ("", GROUP | TO_CARD | {"is_text": False}, NotForTheBot()),
    "group: an unknown command": ("", GROUP | {"command": "dance"}, NotForTheBot()),
    "group: an unknown command, by name": ("", GROUP | NAMED | {"command": "dance"}, Commands("dance")),
    "group: a bare command": ("a crane", GROUP | {"command": "draw"}, Commands("draw")),
    "group: a mention": ("add a moon", GROUP | NAMED | ASKED, GOES_ON),
    "group: a mention alone": ("", GROUP | NAMED, Commands("draw")),
    "group: a mention under someone's message": ("this", GROUP | NAMED | TO_SOMEONE, Commands("draw")),
    "group: a mention under a picture": ("in snow", GROUP | NAMED | TO_PICTURE, FROM_OLDER),
    "group: a reply to a card": ("in snow", GROUP | TO_CARD, FROM_OLDER),
    "group: a reply to a question": ("an article", GROUP | TO_QUESTION, Begins(QUESTION)),
    "group: the rest of a paste": ("and so on", GROUP | {"is_awaited": True, "running": WRITING}, Joins(9)),
}


@pytest.mark.parametrize(("text", "facts", "meaning"), TABLE.values(), ids=TABLE)
def test_a_message_means(text, facts, meaning):
    def about(record):
        return replace(record, **{each.name: facts[each.name] for each in fields(record) if each.name in facts})

    said, known = Said(words=about(Words(text))), Known(commands={"draw"}, standing=Standing(CURRENT))
    assert meaning_of(about(said), about(known)) == meaning
