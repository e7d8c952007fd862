"""What a message means in each state, as a table."""

from dataclasses import replace

import pytest

from storage.records import Attachment, Opening, Part, Request, ToGoOn, ToRefine, ToRetouch, Turn
from studio.conversation import (
    Answered,
    Asked,
    AtDraft,
    Begin,
    Do,
    Join,
    Message,
    PointToSketch,
    ToFailure,
    ToFile,
    Working,
    next_step,
)

CARD, OLDER_CARD = Opening(parent_id=7), Opening(parent_id=3)
PICTURE, RETOUCH = replace(OLDER_CARD, aim=ToGoOn(4)), replace(OLDER_CARD, aim=ToRetouch(4))
QUESTION, ANSWER, BARE_PHOTO = Opening("cover"), replace(CARD, answer_id=8), Opening(request=Request(photos=(2,)))
TURN = Turn(id=9, chat_id=1, topic_id=0, person_id=1, opening=CARD, name="Ann", language="en")
FAILED = replace(TURN, state="failed", is_joinable=True)

AT_DRAFT, WORKING, ASKED, ANSWERED = AtDraft(7), Working(TURN), Asked(QUESTION), Answered(ANSWER)
NEW_IDEA, JOINS = Begin(Opening()), Join(9)
PHOTO, VOICE, FILE = Attachment
LINK = Message(text="https://a.example", is_link=True)


def said(text="", attachment=None, to=None, **rest):
    return Message(text=text, attachment=attachment, replies_to=to, **rest)


TABLE = {
    "first words": (AtDraft(), said("a crane"), NEW_IDEA),
    "more words": (AT_DRAFT, said("add a moon"), Begin(CARD)),
    "a voice note": (AT_DRAFT, said("", VOICE), Begin(CARD)),
    "a photo": (AT_DRAFT, said("as a scholar", PHOTO), NEW_IDEA),
    "words after an answer": (ANSWERED, said("let's try that"), Begin(ANSWER)),
    "ok after an answer": (ANSWERED, said("ok"), Begin(ANSWER)),
    "a photo after an answer": (ANSWERED, said("my cat", PHOTO), NEW_IDEA),
    "ok to the card, after an answer": (ANSWERED, said("ok", to=OLDER_CARD), Do.POINT_TO_APPROVE),
    "ok to Refine's question": (AT_DRAFT, said("ok", to=replace(CARD, aim=ToRefine())), Do.POINT_TO_APPROVE),
    "words after a failure": (Working(FAILED), said("try again"), JOINS),
    "a photo after a failure": (Working(FAILED), said("my cat", PHOTO), NEW_IDEA),
    "ok to a failure": (AT_DRAFT, said("ok", to=ToFailure(FAILED)), JOINS),
    "a reply to a refusal": (AtDraft(), said("a carp", to=ToFailure(replace(FAILED, is_joinable=False))), Begin(CARD)),
    "a reply to a failed cover": (
        AT_DRAFT,
        said("again", to=ToFailure(replace(FAILED, is_joinable=False, opening=QUESTION))),
        Do.POINT_TO_RETRY,
    ),
    "a photo after a question": (Asked(RETOUCH), said("my cat", PHOTO), NEW_IDEA),
    "a photo in reply to a question": (AT_DRAFT, said("like this", PHOTO, to=RETOUCH), Begin(RETOUCH)),
    "a second photo with no caption": (Asked(BARE_PHOTO), said("", PHOTO), Begin(BARE_PHOTO)),
    "words under a photo that awaits them": (Asked(BARE_PHOTO), said("a", to=ToFile(PHOTO, True)), Begin(BARE_PHOTO)),
    "a forwarded post with a photo, asked for": (ASKED, said("a storm", PHOTO, is_forwarded=True), Begin(QUESTION)),
    "the rest of an album": (
        Working(replace(TURN, parts=(Part(9, album="a"),))),
        said("", PHOTO, to=ToFile(PHOTO), album="a"),
        JOINS,
    ),
    "a reply to a photo": (ASKED, said("as a scholar", to=ToFile(PHOTO)), Begin(Opening(), with_file=True)),
    "a reply to a file that was asked for": (ASKED, said("this", to=ToFile(FILE)), Begin(QUESTION, with_file=True)),
    "a link": (WORKING, LINK, Do.OFFER_A_COVER),
    "a link after an answer": (ANSWERED, LINK, Do.OFFER_A_COVER),
    "a link that was asked for": (ASKED, LINK, Begin(QUESTION)),
    "a file": (AT_DRAFT, said("my post", FILE), Do.OFFER_A_COVER),
    "a file that was asked for": (ASKED, said("", FILE), Begin(QUESTION)),
    "while a prompt is written": (WORKING, said("in snow"), JOINS),
    "a photo, meanwhile": (WORKING, said("", PHOTO), JOINS),
    "a reply to the same card, meanwhile": (WORKING, said("in snow", to=CARD), JOINS),
    "a reply to its picture, meanwhile": (
        WORKING,
        said("in snow", to=replace(CARD, aim=ToGoOn(5))),
        Begin(replace(CARD, aim=ToGoOn(5))),
    ),
    "a reply to another card, meanwhile": (WORKING, said("in snow", to=OLDER_CARD), Begin(OLDER_CARD)),
    "a reply to a card": (ASKED, said("in snow", to=OLDER_CARD), Begin(OLDER_CARD)),
    "a reply to a picture": (AT_DRAFT, said("in snow", to=PICTURE), Begin(PICTURE)),
    "a reply to a question": (AT_DRAFT, said("an article", to=QUESTION), Begin(QUESTION)),
    "words after a question": (ASKED, said("an article"), Begin(QUESTION)),
    "a sticker": (AT_DRAFT, said(), Do.REFUSE),
    "approve, typed": (ASKED, said("Approve", says_approve=True), Do.POINT_TO_APPROVE),
    "ok": (AT_DRAFT, said("OK."), Do.POINT_TO_APPROVE),
    "好的": (AT_DRAFT, said("好的！", to=OLDER_CARD), Do.POINT_TO_APPROVE),
    "ok as an answer": (ASKED, said("ok"), Begin(QUESTION)),
    "ok as a caption": (AT_DRAFT, said("ok", PHOTO), NEW_IDEA),
    "a sketch by its number": (AT_DRAFT, said("the second one", sketches=4), PointToSketch(2)),
    "a number past the sheet's": (AT_DRAFT, said("4", sketches=3), Begin(CARD)),
    "a mention alone": (AT_DRAFT, said(points_at_something=True), Do.START_AFRESH),
    "a mention under a picture": (AT_DRAFT, said("in snow", to=PICTURE, points_at_something=True), Begin(PICTURE)),
}


@pytest.mark.parametrize(("state", "message", "step"), TABLE.values(), ids=TABLE)
def test_the_next_step(state, message, step):
    assert next_step(state, message) == step
