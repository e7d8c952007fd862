"""/templates and /use: listing, deleting and filling in a chat's saved templates."""

from collections.abc import Mapping
from dataclasses import replace

from pydantic import Field

from handlers.context.job import Job
from handlers.context.notice import Gone, Notice
from handlers.context.purpose import Purpose
from handlers.context.roles import may_change
from handlers.context.template_cards import SHOWN_LENGTH, present
from handlers.context.visit import MessageVisit, PressVisit, Visit
from handlers.conversation import turns, writing
from handlers.conversation.limits import check_length
from handlers.conversation.meaning import says_quit
from handlers.conversation.parts import part_of
from handlers.ui.buttons import Action, button, grid, keyboard, page_of
from handlers.ui.catalogue import _
from handlers.ui.messenger import Content
from handlers.ui.text import clip, paragraphs
from prompts.templates import fill, split_values, variables_of
from storage.records import Template

CONFIRMED = "yes"


class ForFilling(Purpose):
    kind = "fill"
    template: str
    values: dict[str, str]
    asked: str | None = None  # the variable that the next words are for
    remarks: str = ""
    photos: list[int] = Field(default=[])  # as in ForPrompt


async def list_templates(visit: MessageVisit) -> None:
    listing = await _listing(visit, page=0)
    await visit.say(listing.text, listing.keyboard)


async def show_page(visit: PressVisit) -> None:
    visit.require_own_chat()
    listing = await _listing(visit, visit.press.number)
    await visit.rewrite(listing.text, listing.keyboard)


async def open_template(visit: PressVisit) -> None:
    shown = await present(visit, await _pressed(visit))
    await visit.rewrite(shown.text, shown.keyboard)


async def delete(visit: PressVisit) -> None:
    template = await _pressed(visit)
    if not await may_change(visit, template.person_id):
        raise Notice(_("Only its author or an admin can delete a template."))
    if visit.press.choice != CONFIRMED:
        yes = button(_("Yes, delete"), Action.DELETE_TEMPLATE, template.id, CONFIRMED)
        question = _("Delete “{name}”? This cannot be undone.").format(name=template.name)
        await visit.rewrite(question, keyboard([button(_("‹ Back"), Action.TEMPLATE, template.id)], [yes]))
        return
    await visit.store.templates.delete(template.id)
    visit.acknowledge(_("Deleted."))
    listing = await _listing(visit, page=0)
    await visit.rewrite(listing.text, listing.keyboard)


async def use(visit: MessageVisit) -> None:
    if not visit.text:
        await list_templates(visit)
        return
    name, *rest = visit.text.split(maxsplit=1)
    saved = {template.name: template.text for template in await visit.store.templates.of_chat(visit.seat.chat_id)}
    if not (text := saved.get(name.casefold())):
        raise Notice(_("There is no template named “{name}” here. See /templates.").format(name=clip(name, 60)))
    loose, values = split_values("".join(rest), text)
    # Words with no `name=` in front are the first missing value, or else a remark.
    if loose and (missing := _missing(text, values)):
        values[missing], loose = loose, ""
    opening = ForFilling(template=text, values=values, remarks=f"\n{loose}".rstrip()).opening()
    await turns.begin(visit, opening, replace(part_of(visit), text=""))


async def use_pressed(visit: PressVisit) -> None:
    await turns.begin(visit, ForFilling(template=(await _pressed(visit)).text, values={}).opening())


async def fill_in(job: Job) -> None:
    """Asks for one value a turn. With the last, the filled template is the request of a new idea."""
    purpose = ForFilling.of(job.opening)
    template, values, remarks = purpose.template, dict(purpose.values), purpose.remarks
    if purpose.asked and says_quit(job.request.text):
        await job.store.seats.drop_questions(job.seat)
        raise Notice(_("You have left the template."))
    if job.request.text and purpose.asked:
        values[purpose.asked] = job.request.text
    elif job.request.text:  # words that joined /use itself
        remarks += f"\n{job.request.text}"
    job.speak_as(template)
    if missing := _missing(template, values):
        photos = [*purpose.photos, *job.request.picture_ids]
        opening = ForFilling(template=template, values=values, asked=missing, remarks=remarks, photos=photos).opening()
        await job.ask(_("What goes in {variable}?").format(variable=f"{{{clip(missing, 100)}}}"), opening)
        return
    job.request.text = fill(template, values) + remarks
    check_length(job.request.text)
    await writing.write(job)


def _missing(template: str, values: Mapping[str, str]) -> str | None:
    return next((name for name in variables_of(template) if name not in values), None)


async def _listing(visit: Visit, page: int) -> Content:
    saved = await visit.store.templates.of_chat(visit.seat.chat_id)
    if not saved:
        return Content(_("There are no templates here yet. Make one with /template."))
    choices = [button(template.name, Action.TEMPLATE, template.id) for template in saved]
    names = clip(", ".join(template.name for template in saved), SHOWN_LENGTH)
    text = paragraphs(_("This chat's templates. Tap one to read, use or delete it."), names)
    return Content(text, grid(page_of(choices, page, Action.TEMPLATES, visit.seat.chat_id), across=2))


async def _pressed(visit: PressVisit) -> Template:
    for template in await visit.store.templates.of_chat(visit.seat.chat_id):
        if template.id == visit.press.id:
            return template
    raise Gone
