"""/exact: a card whose prompt is the person's own words."""

from handlers.context.visit import MessageVisit
from handlers.conversation import turns
from handlers.conversation.parts import part_of
from handlers.conversation.purposes import ForPrompt
from handlers.ui.catalogue import _


async def exact(visit: MessageVisit) -> None:
    opening, part = ForPrompt(exact=True).opening(), part_of(visit, with_quoted=not visit.text)
    if part.text or part.attachment:
        await turns.begin(visit, opening, part)
    else:
        await visit.ask(_("Send the prompt, and I will use it word for word."), opening)
