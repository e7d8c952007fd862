"""What a message means. `meaning_of` decides it, with no I/O, from what was said and what is known."""

from collections.abc import Container
from dataclasses import dataclass, field

from handlers.context.reading import Words
from handlers.ui.catalogue import N_, in_every_language
from storage.records import Attachment, Opening, Turn
from storage.seats import Standing

ASSENT = {"ok", "okay", "好", "好的", "确认"}


@dataclass(frozen=True, kw_only=True)
class Said:
    """What the message itself shows."""

    words: Words
    is_private: bool = True
    attachment: Attachment | None = None
    is_text: bool = True  # and not a caption, a sticker or the like
    is_forwarded: bool = False
    is_automatic: bool = False  # a service message, or a channel's post in the group that discusses it
    replies_to_draft: int | None = None  # through its card or its picture
    replies_to_picture: bool = False
    replies_to_someone: bool = False


@dataclass(frozen=True, kw_only=True)
class Known:
    """What the bot has stored or seen that bears on the message."""

    commands: Container[str] = ()
    is_awaited: bool = False  # it belongs with a message that was for the bot, or was itself found to be
    draft_is_erased: bool = False  # the one that it replies to
    question: Opening | None = None  # what the message that it replies to asked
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
class SoundsLikeApproval:
    pass


@dataclass(frozen=True)
class StrayFile:
    pass


@dataclass(frozen=True)
class Unusable:
    pass


@dataclass(frozen=True)
class Joins:
    turn_id: int


@dataclass(frozen=True)
class Begins:
    opening: Opening


Meaning = NotForTheBot | Commands | SoundsLikeApproval | StrayFile | Unusable | Joins | Begins


def meaning_of(said: Said, known: Known) -> Meaning:
    """The first match wins."""
    if not _is_for_the_bot(said, known):
        return NotForTheBot()
    if said.words.command:
        return Commands(said.words.command)
    if _sounds_like_approval(said, known):
        return SoundsLikeApproval()
    shows_a_draft = said.replies_to_draft and not known.draft_is_erased
    replies_to = Opening(parent_id=said.replies_to_draft) if shows_a_draft else known.question
    if not replies_to and said.words.names_the_bot and (said.replies_to_someone or not said.words.text):
        return Commands("draw")
    if said.attachment == Attachment.FILE and not (replies_to or known.standing.asked):
        return StrayFile()
    if not said.attachment and not (said.words.text and (said.is_text or said.is_forwarded)):
        return Unusable()
    return turn_for(said.attachment, replies_to, known, is_private=said.is_private)


def turn_for(attachment: str | None, replies_to: Opening | None, known: Known, *, is_private: bool) -> Joins | Begins:
    """A reply goes where it points. Anything else goes on from where the person stands."""
    standing, running = (known.standing, known.running) if known.is_fresh else (Standing(), None)
    if running and replies_to in (None, running.opening):
        return Joins(running.id)
    refines = None if attachment == Attachment.PHOTO else standing.draft_id
    return Begins(replies_to or (standing.asked if is_private else None) or Opening(parent_id=refines))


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


def _sounds_like_approval(said: Said, known: Known) -> bool:
    word = "" if said.attachment else said.words.text.casefold().strip(" .!。！✅")
    if word in ASSENT:  # unless it answers a question
        return not known.standing.asked
    return word in in_every_language(N_("approve"))
