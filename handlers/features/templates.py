"""Templates: the interview that writes one, and listing, deleting and filling in those of a chat.

Each answer is a turn, and each question carries all that is known so far. So both survive a restart.
"""

from collections.abc import Mapping
from dataclasses import replace

from handlers.context.job import Job
from handlers.context.notice import Gone, Notice
from handlers.context.purpose import Purpose
from handlers.context.roles import may_change
from handlers.context.visit import MessageVisit, PressVisit, Responder, Visit
from handlers.conversation import drafts, turns
from handlers.conversation.parts import part_of
from handlers.ui.buttons import Action, button, grid, keyboard, page_of
from handlers.ui.catalogue import N_, _
from handlers.ui.messenger import Content
from handlers.ui.text import bold, command, copyable, lines, paragraphs
from prompts.structures import Notes, WrittenTemplate
from prompts.templates import fill, misspelt_name, split_values, variables_of
from storage.records import Opening, Seat, TurnState
from storage.saved import Template
from studio import interviews
from studio.attachments import check_length
from studio.interviews import Unfinished
from studio.words import clip, says_quit

LIMIT = 100
SHOWN_LENGTH = 3800
CONFIRMED = "yes"
_QUESTIONS = {
    "goal": N_("Goal: what should the prompt do?"),
    "variables": N_("Variables: what changes from one use to the next?"),
    "constraints": N_("Constraints: any limits, or things to avoid?"),
    "requirements": N_("Requirements: what must the result have?"),
}


class ForInterview(Purpose):
    kind = "interview"
    notes: Notes | None = None  # none until a question has been asked
    language: str | None = None
    began: int | None = None  # the id that tells this interview's questions from another's
    is_over: bool = False


class ForFilling(Purpose):
    kind = "fill"
    template: str
    values: dict[str, str]
    asked: str | None = None  # the variable that the next words are for
    remarks: str = ""


async def template(visit: MessageVisit) -> None:
    if len(await visit.store.templates.of_chat(visit.seat.chat_id)) >= LIMIT:
        raise _no_room()
    if visit.text:
        await turns.begin(visit, ForInterview(began=visit.id).opening(), part_of(visit))
    else:
        await visit.ask(_question(Notes.blank()), ForInterview(notes=Notes.blank(), began=visit.id).opening())


async def take_answer(job: Job) -> None:
    purpose = ForInterview.of(job.opening)
    if purpose.is_over:
        raise Notice(_("That interview is over. /templates shows what is saved, and /template begins another."))
    if says_quit(job.turn.parts[-1].text or job.request.heard or ""):
        await _end_interview(job)
        raise Notice(_("You have left the interview. Nothing was saved."))
    if job.request.photos and job.turn.state == TurnState.OPEN:
        await job.say(_("A template holds only words, so I have left the photo out."))
    if interviews.says_none(job.request.text):
        job.speak(purpose.language)
    outcome = await job.once(lambda: interviews.advance(job, purpose.notes), Unfinished, WrittenTemplate)
    if isinstance(outcome, Unfinished):
        so_far = ForInterview(notes=outcome.notes, language=outcome.language, began=purpose.began)
        await job.ask(_question(outcome.notes), so_far.opening())
        return
    await _end_interview(job)
    written = Template(job.turn.id, job.seat.chat_id, job.seat.person_id, outcome.name, outcome.template)
    if saved := await job.store.templates.save(written, LIMIT):
        shown = await _present(job, saved)
        await job.show(Content(paragraphs(_("✓ Saved."), shown.text), shown.keyboard))
    else:  # the last room went during the interview
        await job.show(Content(paragraphs(await _ready_to_copy(job, written), _no_room().text)))


def _question(notes: Notes) -> str:
    return paragraphs(
        _("To write the template, I need to know:"),
        lines(*(f"• {_(_QUESTIONS[part])}" for part in notes.missing)),
        _("Answer in one message or several. “None” is an answer too, and “quit” leaves."),
    )


async def _end_interview(job: Job) -> None:
    """Its questions stay in the chat, where a reply to one must not take the interview up again."""
    began = ForInterview.of(job.opening).began

    def is_its_own(seat: Seat, opening: Opening) -> bool:
        is_same = opening.kind == ForInterview.kind and ForInterview.of(opening).began == began
        return is_same and (began is not None or seat == job.seat)

    over = replace(ForInterview(is_over=True).opening(), aside=True)
    await job.store.seats.replace_questions(job.seat.chat_id, is_its_own, over)


async def list_templates(visit: MessageVisit) -> None:
    listing = await _listing(visit, page=0)
    await visit.say(listing.text, listing.keyboard)


async def show_page(visit: PressVisit) -> None:
    visit.require_own_chat()
    visit.speak_as_pressed()
    listing = await _listing(visit, visit.press.number)
    await visit.rewrite(listing.text, listing.keyboard)


async def open_template(visit: PressVisit) -> None:
    template = await _pressed(visit)
    visit.speak_as_pressed()
    shown = await _present(visit, template)
    await visit.rewrite(shown.text, shown.keyboard)


async def delete(visit: PressVisit) -> None:
    template = await _pressed(visit)
    if not await may_change(visit, template.person_id):
        raise Notice(_("Only its author or an admin can delete a template."))
    if visit.press.choice != CONFIRMED:
        visit.speak_as_pressed()
        yes = button(_("Yes, delete"), Action.DELETE_TEMPLATE, template.id, CONFIRMED)
        question = _("Delete “{name}”? This cannot be undone.").format(name=template.name)
        await visit.rewrite(question, keyboard([button(_("‹ Back"), Action.TEMPLATE, template.id)], [yes]))
        return
    await visit.store.templates.delete(template.id)
    visit.acknowledge(_("Deleted."))
    visit.speak_as_pressed()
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
    if misspelt := misspelt_name("".join(rest), text):
        refusal = _("That template has no “{name}”. Its variables are: {variables}")
        raise Notice(refusal.format(name=clip(misspelt, 60), variables=clip(", ".join(variables_of(text)), 1000)))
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
    said = list(filter(None, [job.waiting.text, job.latest.text]))  # two, if words have come after a failure
    if said and purpose.asked:
        values[purpose.asked] = said.pop(0)
    remarks = "\n".join([remarks, *said]) if said else remarks
    job.speak_as(template)
    if missing := _missing(template, values):
        opening = ForFilling(template=template, values=values, asked=missing, remarks=remarks).opening()
        opening = replace(opening, request=job.opening.request.then(job.request.without_words))
        await job.ask(_("What goes in {variable}?").format(variable=f"{{{clip(missing, 100)}}}"), opening)
        return
    job.ask_for_a_card(replace(job.request, text=fill(template, values) + remarks))
    check_length(job.request.text)
    await drafts.write(job)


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


def _no_room() -> Notice:
    text = _("This chat has reached the limit of {count} templates. Delete one from /templates to save another.")
    return Notice(text.format(count=LIMIT))


async def _ready_to_copy(responder: Responder, template: Template) -> str:
    if len(template.text) > SHOWN_LENGTH:
        await responder.say_in_a_file(template.text, "template.txt")
    return copyable(clip(template.text, SHOWN_LENGTH))


async def _present(responder: Responder, template: Template) -> Content:
    text = paragraphs(bold(template.name), await _ready_to_copy(responder, template), command(f"/use {template.name}"))
    actions = [
        button(_("Use"), Action.USE_TEMPLATE, template.id),
        button(_("Delete"), Action.DELETE_TEMPLATE, template.id),
        button(_("All templates"), Action.TEMPLATES, template.chat_id),
    ]
    return Content(text, keyboard(actions))
