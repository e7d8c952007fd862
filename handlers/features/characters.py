"""/character and /characters: a picture that is saved under a name, and is a reference wherever that name is used."""

from telegram import InlineKeyboardMarkup

from handlers.context.job import Job
from handlers.context.notice import Gone, Notice
from handlers.context.purpose import Purpose
from handlers.context.roles import may_change
from handlers.context.visit import MessageVisit, PressVisit, Visit
from handlers.conversation import turns
from handlers.conversation.parts import drop_the_question_about, part_of
from handlers.ui.buttons import Action, Button, Press, button, grid, keyboard, page_of
from handlers.ui.catalogue import _
from handlers.ui.messenger import Content
from handlers.ui.text import lines, paragraphs
from storage.records import Attachment, Part
from storage.saved import Character, name_key
from studio.words import clip

LIMIT, NAME_LENGTH = 50, 40


class ForCharacter(Purpose):
    kind = "character"
    is_aside = True
    name: str
    picture: int | None = None  # one of the bot's own; a photo comes as the turn's part


async def character(visit: MessageVisit) -> None:
    visit.studio.require_photos()
    name, picture = " ".join(visit.text.split()).strip("\"'“”「」"), await visit.picture_replied_to()
    part = Part(visit.id) if picture else part_of(visit, with_quoted=True)
    if not any(map(str.isalnum, name)) or not (picture or part.attachment == Attachment.PHOTO):
        raise Notice(_("Reply to a picture or a photo with a name, as in /character Mochi."))
    if len(name) > NAME_LENGTH:
        raise Notice(_("That is over the limit of {count} characters in a name.").format(count=NAME_LENGTH))
    saved = await _saved(visit)
    if same := next((each for each in saved if name_key(each.name) == name_key(name)), None):
        await _require_a_say_over(visit, same)
    elif len(saved) >= LIMIT:
        raise _no_room()
    if picture:
        await visit.studio.require_kept(picture.id)
    await drop_the_question_about(visit, part)
    await turns.begin(visit, ForCharacter(name=name, picture=picture.clean_id if picture else None).opening(), part)


async def save(job: Job) -> None:
    purpose, seat = ForCharacter.of(job.opening), job.seat
    picture_id = purpose.picture or job.request.photos[0]
    if not await job.store.characters.save(
        Character(job.turn.id, seat.chat_id, seat.person_id, purpose.name, picture_id), LIMIT
    ):
        raise _no_room()
    await job.show(
        Content(_("✓ Saved. Any request here that names {name} will use this picture.").format(name=purpose.name))
    )


async def list_characters(visit: MessageVisit) -> None:
    listing = await _listing(visit)
    await visit.say(listing.text, listing.keyboard)


async def show_page(visit: PressVisit) -> None:
    visit.require_own_chat()
    visit.speak_as_pressed()
    listing = await _listing(visit, visit.press.number)
    await visit.rewrite(listing.text, listing.keyboard)


async def delete(visit: PressVisit) -> None:
    if not (chosen := next((each for each in await _saved(visit) if each.id == visit.press.id), None)):
        raise Gone
    await _require_a_say_over(visit, chosen)
    await visit.store.characters.delete(chosen.id)
    visit.acknowledge(_("{name} is deleted.").format(name=chosen.name))
    visit.speak_as_pressed()
    listing, shown = await _listing(visit), visit.pressed.reply_markup if visit.pressed else None
    buttons = await _kept_in_place(visit, shown) if shown and listing.keyboard else listing.keyboard
    await visit.rewrite(listing.text, buttons)


async def _kept_in_place(visit: PressVisit, shown: InlineKeyboardMarkup) -> InlineKeyboardMarkup:
    """If the next button moved up, a slow second tap would delete that character too."""
    saved, tick = {each.id for each in await _saved(visit)}, button("✓", Action.CHARACTERS, visit.seat.chat_id)

    def is_deleted(each: Button) -> bool:
        press = Press.parse(str(each.callback_data))
        return bool(press and press.action == Action.DELETE_CHARACTER and press.id not in saved)

    return keyboard(*([tick if is_deleted(each) else each for each in row] for row in shown.inline_keyboard))


async def _listing(visit: Visit, page: int = 0) -> Content:
    if not (saved := await _saved(visit)):
        return Content(_("There are no characters here. Reply to a picture or a photo with /character and a name."))
    deletes = [button(f"🗑 {clip(each.name, 12)}", Action.DELETE_CHARACTER, each.id) for each in saved]
    text = paragraphs(
        lines(*(f"👤 {each.name}" for each in saved)), _("Name one in a request to use it. Its button deletes it.")
    )
    return Content(text, grid(page_of(deletes, page, Action.CHARACTERS, visit.seat.chat_id), across=3))


async def _saved(visit: Visit) -> list[Character]:
    return await visit.store.characters.of_chat(*visit.store.chats.ids_of(visit.seat.chat_id))


async def _require_a_say_over(visit: Visit, saved: Character) -> None:
    if not await may_change(visit, saved.person_id):
        raise Notice(_("Only whoever saved {name}, or an admin, can replace or delete it.").format(name=saved.name))


def _no_room() -> Notice:
    return Notice(
        _("That is over the limit of {count} characters in a chat. Delete one under /characters.").format(count=LIMIT)
    )
