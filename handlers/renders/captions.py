"""The words under a picture, and about one that did not come."""

from collections.abc import Sequence

from handlers.context.app import App
from handlers.renders.quotas import pictures_left
from handlers.ui.catalogue import _
from handlers.ui.causes import why_it_failed
from handlers.ui.messenger import Content
from handlers.ui.picture_faces import picture_keyboard
from handlers.ui.text import CAPTION_LENGTH, clip, lines, paragraphs
from providers.faults import Cause, Service
from storage.records import Draft, Render, RenderState


async def of_picture(app: App, draft: Draft, render: Render) -> Content:
    left, revised = await count_left(app, render), revised_prompt(render)
    missed = (
        _("🔎 Not as you asked, it seems: {findings}").format(findings="; ".join(render.missed))
        if render.missed
        else ""
    )
    if draft.page_id:
        left = lines(_("This now stands for its page in the set's PDF and Files."), left)
    room = CAPTION_LENGTH - len(left) - len(missed) - 4
    text = paragraphs(revised and clip(revised, room), missed, left)
    return Content(text, picture_keyboard(render, can_edit=app.rules.can.edits))


def revised_prompt(render: Render) -> str:
    return (
        _("The image model revised the prompt: {prompt}").format(prompt=render.revised_prompt)
        if render.revised_prompt
        else ""
    )


async def count_left(app: App, render: Render) -> str:
    left = await pictures_left(app, render.seat)
    if render.buyer and not render.seat.is_private:
        return _("{name}: {pictures_left}").format(name=render.buyer, pictures_left=left)
    return left


def cause_of(render: Render) -> Cause:
    return Cause(render.cause or Cause.INTERRUPTED)


def why_none_came(failed: Sequence[Render]) -> str:
    """One that may have been billed speaks for them all."""
    worst = max(failed, key=lambda render: render.state == RenderState.UNKNOWN)
    if worst.state == RenderState.UNKNOWN:
        cost = _("It may have been billed.")
    else:
        cost = _("It cost nothing, and does not count against your pictures.")
    return lines(why_it_failed(Service.IMAGE, cause_of(worst), worst.detail), cost)
