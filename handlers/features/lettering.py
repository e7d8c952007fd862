"""/text and /seal, and the buttons Text and Move. None of them calls a model."""

from dataclasses import replace

from handlers.context.notice import Notice
from handlers.context.visit import MessageVisit, PressVisit, Visit
from handlers.conversation import turns
from handlers.delivery import sending
from handlers.ui.catalogue import _, speaking
from handlers.ui.text import lines
from storage.records import Opening, Part, Plan, ToLetter
from studio import lettering
from studio.lettered import without_moves
from studio.refusals import Reason, Refused
from studio.words import says_off


async def text(visit: MessageVisit) -> None:
    if (picture := await visit.picture_replied_to()) or await visit.draft_replied_to():
        draft = await visit.draft_in_view()
    elif visit.message.photo or (visit.quoted and (visit.quoted.photo or visit.quoted.document)):
        raise Notice(_("I can set words only on a picture that I have painted."))
    else:
        draft, picture = await lettering.latest_picture(visit.studio, visit.seat)
    if isinstance(draft.subject, Plan):
        raise Refused(Reason.NOTHING_TO_LETTER)
    opening = Opening(parent_id=draft.id, aim=ToLetter(picture.id if picture else None))
    if visit.text:
        await turns.begin(visit, opening, Part(visit.id, visit.text))
    else:
        await _ask_for_words(visit, opening)


async def ask_for_text(visit: PressVisit) -> None:
    render, draft = await visit.picture()
    await visit.studio.require_kept(render.id)
    with speaking(visit.studio.language_of(draft)):
        await _ask_for_words(visit, Opening(parent_id=draft.id, aim=ToLetter(render.id)))


async def move(visit: PressVisit) -> None:
    """From where the words last stood, so that each press on one picture tries another place."""
    render = await visit.store.renders.as_last_shown(pressed := await visit.render())
    last, own = await visit.draft(render.draft_id), await visit.draft(pressed.draft_id)
    is_the_same = without_moves(last).request.lettering == without_moves(own).request.lettering
    opening = Opening(parent_id=last.id if is_the_same else own.id, aim=ToLetter(render.id))
    opening = replace(opening, author_id=visit.other_author_of(own))
    await turns.begin(visit, opening, language=own.language)


async def undo(visit: PressVisit) -> None:
    _render, draft = await visit.picture()
    earlier = await visit.draft(draft.undo_id)
    await visit.go_on_from(earlier, pressed=draft)
    visit.acknowledge(_("Undone."))
    await sending.arrive_at(
        visit.app, visit.under_pressed, replace(earlier, picture_id=visit.press.id), draft, visit.id
    )


async def seal(visit: MessageVisit) -> None:
    if says_off(visit.text):
        await visit.store.seals.save(visit.seat, "")
        await visit.say(_("Your seal is removed."))
    elif signs := await lettering.checked_seal(visit.studio, visit.text):
        await visit.store.seals.save(visit.seat, signs)
        await visit.say(
            _("✓ Saved. Your seal {seal} will follow each inscription that you ask for here.").format(seal=signs)
        )
    else:
        own = await visit.store.seals.of(visit.seat)
        advice = _("Give one to four characters or initials, as in /seal 墨. /seal off removes it.")
        await visit.say(lines(own and _("Your seal is {seal}.").format(seal=own), advice))


async def _ask_for_words(visit: Visit, opening: Opening) -> None:
    question = _("Which words? I set them exactly, at no cost. A second line is a subtitle, and “off” removes all.")
    await visit.ask(question, opening, _("Still Water"))
