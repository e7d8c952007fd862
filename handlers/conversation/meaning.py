"""What a message means. `meaning_of` decides it, with no I/O, from what was said and what is known."""

import re
import unicodedata
from collections.abc import Container
from dataclasses import dataclass, field

from handlers.context.reading import Words
from handlers.conversation.purposes import ForOffer, ForPrompt, is_question
from handlers.ui.catalogue import N_, in_every_language
from handlers.ui.picture_faces import SHARED_ID
from storage.records import Attachment, Opening, Turn, TurnState
from storage.seats import Standing

ASSENT = {"ok", "okay", "yes", "sure", "👍", "👌", "好", "好的", "好啊", "好吧", "行", "可以", "嗯", "确认"}
QUIT = {"q", "quit", "退出"}
_NUMBERS = ("1|1st|one|first|一", "2|2nd|two|second|二", "3|3rd|three|third|三", "4|4th|four|fourth|四")
_CHOOSING = r"(?:i like |i want |i prefer |paint |我?就?(?:要|选|喜欢|画))?"
_BEFORE_A_NUMBER = rf"(?:{_CHOOSING}(?:the |number |sketch |no\.? ?|#|第 ?))?"
_AFTER_A_NUMBER = r"(?: one| ?[个号张])?(?:,? please|吧|不错)?"


@dataclass(frozen=True, kw_only=True)
class Said:
    """What the message itself shows."""

    words: Words
    is_private: bool = True
    attachment: Attachment | None = None
    album: str | None = None
    is_text: bool = True  # and not a caption, a sticker or the like
    is_link: bool = False  # and nothing more
    is_forwarded: bool = False
    is_automatic: bool = False  # a service message, a channel's post in its group, or a picture shared inline
    replies_to_draft: int | None = None  # through its card or its picture
    replies_to_picture: int | None = None
    replies_to_sketches: int = 0  # how many that sheet shows
    replies_to_material: Attachment | None = None  # a photo, a still sticker or a document
    replies_to_someone: bool = False


@dataclass(frozen=True, kw_only=True)
class Known:
    """What the bot has stored or seen that bears on the message. Each opening is as its card shows it now."""

    commands: Container[str] = ()
    is_awaited: bool = False  # it belongs with a message that was for the bot, or was itself found to be
    draft_is_erased: bool = False  # the one that it replies to
    question: Opening | None = None  # what the question, answer or failure notice that it replies to was about
    failed: Turn | None = None  # whose notice it replies to, if that still offers Retry
    replies_to_waiting_photo: bool = False  # one of those that the open question holds
    sketches_in_view: int = 0  # on a sheet that is the last thing that the person asked for
    standing: Standing = field(default_factory=Standing)
    is_fresh: bool = True  # the standing is not from before a long silence
    running: Turn | None = None  # the person's turn that more words can still join


@dataclass(frozen=True)
class NotForTheBot:
    pass


@dataclass(frozen=True)
class Commands:
    name: str


@dataclass(frozen=True)
class OnlyAgrees:
    pass


@dataclass(frozen=True)
class NamesASketch:
    number: int


@dataclass(frozen=True)
class UnfinishedShare:
    """It is what Share put in the box, sent in place of the picture that was offered for it."""


@dataclass(frozen=True)
class NeedsRetry:
    """It replies to a failure that words cannot mend, such as a cover's."""


@dataclass(frozen=True)
class Unusable:
    pass


@dataclass(frozen=True)
class Joins:
    turn_id: int


@dataclass(frozen=True)
class Begins:
    opening: Opening
    with_material: bool = False  # from the message that this one replies to


Meaning = NotForTheBot | Commands | OnlyAgrees | NamesASketch | UnfinishedShare | NeedsRetry | Unusable | Joins | Begins


def meaning_of(said: Said, known: Known) -> Meaning:
    """The first match wins."""
    words, replies_to, question = said.words, _replied_to(said, known), _open_question(said, known)
    if not _is_for_the_bot(said, known):
        return NotForTheBot()
    if words.command:
        return Commands(words.command)
    if SHARED_ID.fullmatch(words.text):
        return UnfinishedShare()
    if said.album and known.running and any(part.album == said.album for part in known.running.parts):
        return Joins(known.running.id)
    if not known.failed and _only_agrees(said, replies_to or question or _last_answer(known)):
        return OnlyAgrees()
    if number := _sketch_named(said, known):
        return NamesASketch(number)
    if words.names_the_bot and not replies_to and (said.replies_to_someone or not (words.text or said.attachment)):
        return Commands("draw")
    if not said.attachment and not (words.text and (said.is_text or said.is_forwarded)):
        return Unusable()
    if known.failed and known.failed.awaits_more:
        return Joins(known.failed.id)
    if known.failed and known.failed.opening.kind != ForPrompt.kind:
        return NeedsRetry()
    if replies_to:
        return turn_for(said.attachment, replies_to, known)
    if said.replies_to_material and not (question and known.replies_to_waiting_photo):
        asked_for_it = question if said.replies_to_material == Attachment.FILE else None
        return Begins(asked_for_it or Opening(), with_material=True)
    if question and _answers(said, question):
        return Begins(question)
    if said.is_link or said.attachment == Attachment.FILE:
        return Begins(ForOffer().opening())
    return turn_for(said.attachment, None, known)


def turn_for(attachment: str | None, replies_to: Opening | None, known: Known) -> Joins | Begins:
    """A reply goes where it points. Anything else goes on from where the person stands."""
    running = known.running if known.is_fresh else None
    if replies_to:
        return Joins(running.id) if running and _adds_to(running.opening, replies_to) else Begins(replies_to)
    is_photo = attachment == Attachment.PHOTO
    if running and not (is_photo and running.state == TurnState.FAILED):
        return Joins(running.id)
    if is_photo or not known.is_fresh:
        return Begins(Opening())
    return Begins(_last_answer(known) or Opening(parent_id=known.standing.draft_id))


def says_quit(words: str) -> bool:
    return plain(words) in QUIT


def number_in(words: str) -> int | None:
    """Of words that only pick from a short list, such as "2" or "the second one"."""
    typed = unicodedata.normalize("NFKC", words).casefold().strip(" .!)。")
    picks = (rf"{_BEFORE_A_NUMBER}(?:{names}){_AFTER_A_NUMBER}" for names in _NUMBERS)
    return next((number for number, pick in enumerate(picks, 1) if re.fullmatch(pick, typed)), None)


def plain(words: str) -> str:
    """A short answer, as it is compared with the words that have a meaning of their own."""
    return words.casefold().strip(' .!~。！～"“”✅')


def _is_for_the_bot(said: Said, known: Known) -> bool:
    words = said.words
    if said.is_automatic or words.is_for_another_bot:
        return False
    if said.is_private:
        return True
    if words.command:
        return words.command in known.commands or words.names_the_bot
    if not said.is_text and not said.attachment:
        return False
    # A reply to a card or a question is a request. A reply to a picture is a comment.
    answers_the_bot = not said.replies_to_picture if said.replies_to_draft else known.question is not None
    return words.names_the_bot or known.is_awaited or answers_the_bot


def _replied_to(said: Said, known: Known) -> Opening | None:
    if known.question or not said.replies_to_draft or known.draft_is_erased:
        return known.question
    return ForPrompt(picture=said.replies_to_picture).opening(said.replies_to_draft)


def _open_question(said: Said, known: Known) -> Opening | None:
    """It waits however long the silence. In a group only a reply answers it."""
    asked = known.standing.asked
    return asked if said.is_private and is_question(asked) else None


def _last_answer(known: Known) -> Opening | None:
    asked = known.standing.asked
    return asked if known.is_fresh and not is_question(asked) else None


def _answers(said: Said, question: Opening) -> bool:
    """A photo is no answer, unless it only comes with a forwarded post, or adds to photos that await their words."""
    if said.attachment != Attachment.PHOTO:
        return True
    if said.words.text:
        return said.is_forwarded and question.kind != ForPrompt.kind
    purpose = ForPrompt.of(question)
    return bool(purpose.photos) and not purpose.retouches and not purpose.series


def _adds_to(running: Opening, replies_to: Opening) -> bool:
    is_same_draft = replies_to.parent_id and (running.kind, running.parent_id) == (ForPrompt.kind, replies_to.parent_id)
    purpose = ForPrompt.of(replies_to)
    is_same_picture = purpose.picture in (None, ForPrompt.of(running).picture)
    return running == replies_to or bool(is_same_draft and is_same_picture and not purpose.is_special)


def _sketch_named(said: Said, known: Known) -> int | None:
    is_in_view = known.is_fresh and not known.standing.asked
    sketches = said.replies_to_sketches or (known.sketches_in_view if is_in_view else 0)
    number = number_in(said.words.text) if sketches and not said.attachment else None
    return number if number and number <= sketches else None


def _only_agrees(said: Said, follows: Opening | None) -> bool:
    word = "" if said.attachment else plain(said.words.text)
    if word in in_every_language(N_("approve")):
        return True
    is_about_a_card = not follows or (follows.kind == ForPrompt.kind and is_question(follows))
    return word in ASSENT and is_about_a_card
