"""Redo and Retry, under a set's album."""

from handlers.context.visit import PressVisit
from handlers.conversation.purposes import ForPrompt
from handlers.renders import sets
from handlers.ui.buttons import Action, button, grid
from handlers.ui.catalogue import _
from handlers.ui.picture_faces import set_keyboard
from handlers.ui.plans import plan_of

BACK = -1


async def redo(visit: PressVisit) -> None:
    """Lists the pages, and then asks what should change on the one that is picked."""
    draft, number = await visit.plan(), visit.press.number
    painted = await visit.store.pages.painted(draft.id)
    buttons = set_keyboard(draft.id, len(painted), len(plan_of(draft).pages) - len(painted))
    if not number:
        picks = [button(str(each), Action.REDO, draft.id, each) for each in painted]
        buttons = grid([*picks, button(_("‹ Back"), Action.REDO, draft.id, BACK)], across=4)
        visit.acknowledge(_("Which page?"))
    elif picture := painted.get(number):
        question = _("What should change on page {number}?").format(number=number)
        await visit.ask(question, ForPrompt(picture=picture.id).opening(picture.draft_id), _("Make the moon red"))
    await visit.replace_buttons(buttons)


async def retry(visit: PressVisit) -> None:
    await sets.retry(visit, await visit.plan(), at_most=max(1, visit.press.number))
