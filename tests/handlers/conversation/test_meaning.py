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
    OnlyAgrees,
    Said,
    Unusable,
    meaning_of,
)
from handlers.conversation.purposes import ForOffer, ForPrompt
from storage.records import Attachment, Opening, Part, Turn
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
TO_PICTURE = TO_CARD | {"replies_to_picture": 4}
TO_QUESTION = {"question": QUESTION}
FROM_PICTURE, OFFERED_A_COVER = Begins(ForPrompt(picture=4).opening(OLDER)), Begins(ForOffer().opening())
ANSWER, RETOUCH, BARE_PHOTO = (
    ForPrompt(answers=8).opening(CURRENT),
    ForPrompt(retouches="A.", photos=[4]).opening(OLDER),
    ForPrompt(photos=[2]).opening(),
)
ANSWERED = {"standing": Standing(CURRENT, asked=ANSWER)}
FAILED, ALBUM = replace(WRITING, state="failed"), replace(WRITING, parts=(Part(9, album="a"),))
TO_PHOTO, TO_FILE = ({"replies_to_material": kind} for kind in (Attachment.PHOTO, Attachment.FILE))
LINK = {"is_link": True}
TO_SOMEONE = {"replies_to_someone": True}

TABLE = {
    "first words": ("a crane", {"standing": Standing()}, NEW_IDEA),
    "more words": ("add a moon", {}, GOES_ON),
    "a voice note": ("", VOICE, GOES_ON),
    "a photo": ("as a scholar", PHOTO, NEW_IDEA),
    "after a long silence": ("a carp", {"is_fresh": False, "running": WRITING}, NEW_IDEA),
    "a question outlasts a silence": ("an article", {"is_fresh": False} | ASKED, Begins(QUESTION)),
    "an answer does not": ("a carp", {"is_fresh": False} | ANSWERED, NEW_IDEA),
    "words after an answer": ("let's try that", ANSWERED, Begins(ANSWER)),
    "ok after an answer": ("ok", ANSWERED, Begins(ANSWER)),
    "ok to the card, after an answer": ("ok", ANSWERED | TO_CARD, OnlyAgrees()),
    "ok to Refine's question": ("ok", {"question": ForPrompt(refines=True).opening(OLDER)}, OnlyAgrees()),
    "words after a failure": ("try again", {"running": FAILED}, Joins(9)),
    "a photo after a failure": ("my cat", PHOTO | {"running": FAILED}, NEW_IDEA),
    "a photo after a question": ("my cat", PHOTO | {"standing": Standing(asked=RETOUCH)}, NEW_IDEA),
    "a photo in reply to a question": ("like this", PHOTO | {"question": RETOUCH}, Begins(RETOUCH)),
    "a second photo with no caption": ("", PHOTO | {"standing": Standing(asked=BARE_PHOTO)}, Begins(BARE_PHOTO)),
    "a forwarded post with a photo, asked for": ("a storm", PHOTO | ASKED | {"is_forwarded": True}, Begins(QUESTION)),
    "the rest of an album": ("", PHOTO | TO_PHOTO | {"album": "a", "running": ALBUM}, Joins(9)),
    "a reply to a photo": ("as a scholar", TO_PHOTO | ASKED, Begins(Opening(), with_material=True)),
    "a reply to a file that was asked for": ("this", TO_FILE | ASKED, Begins(QUESTION, with_material=True)),
    "a link": ("https://a.example", LINK | {"running": WRITING}, OFFERED_A_COVER),
    "a link after an answer": ("https://a.example", LINK | ANSWERED, OFFERED_A_COVER),
    "a link that was asked for": ("https://a.example", LINK | ASKED, Begins(QUESTION)),
    "a file with a caption": ("my post", FILE, OFFERED_A_COVER),
    "while a prompt is written": ("in snow", {"running": WRITING}, Joins(9)),
    "a photo, meanwhile": ("", PHOTO | {"running": WRITING}, Joins(9)),
    "a reply to the same card, meanwhile": ("in snow", {"replies_to_draft": CURRENT, "running": WRITING}, Joins(9)),
    "a reply to another card, meanwhile": ("in snow", TO_CARD | {"running": WRITING}, FROM_OLDER),
    "a command, meanwhile": ("a carp", {"command": "draw", "running": WRITING}, Commands("draw")),
    "an unknown command": ("", {"command": "dance"}, Commands("dance")),
    "a reply to a card": ("in snow", TO_CARD | ASKED, FROM_OLDER),
    "a reply to a picture": ("in snow", TO_PICTURE, FROM_PICTURE),
    "a reply to an erased card": ("a carp", TO_CARD | {"draft_is_erased": True, "standing": Standing()}, NEW_IDEA),
    "a reply to a question": ("an article", TO_QUESTION, Begins(QUESTION)),
    "words after a question": ("an article", ASKED, Begins(QUESTION)),
    "a file that was asked for": ("", FILE | ASKED, Begins(QUESTION)),
    "a file that was not": ("", FILE, OFFERED_A_COVER),
    "a sticker": ("", {"is_text": False}, Unusable()),
    "a video with a caption": ("look", {"is_text": False}, Unusable()),
    "a forwarded post with a video": ("a storm", {"is_text": False, "is_forwarded": True}, GOES_ON),
    "approve, typed": ("✅ Approve!", ASKED, OnlyAgrees()),
    "ok": ("OK.", {}, OnlyAgrees()),
    "好的": ("好的！", TO_CARD, OnlyAgrees()),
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
    "group: a mention under a picture": ("in snow", GROUP | NAMED | TO_PICTURE, FROM_PICTURE),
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
