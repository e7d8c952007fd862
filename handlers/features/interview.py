"""/template: an interview that asks only for what is missing, and then writes and saves a template.

Each answer is a turn, and each question carries the notes so far. So the interview survives a restart.
"""

import re
from dataclasses import replace

from pydantic import BaseModel

from handlers.context import template_cards
from handlers.context.job import Job
from handlers.context.notice import Notice
from handlers.context.purpose import Purpose
from handlers.context.visit import MessageVisit
from handlers.conversation import turns
from handlers.conversation.meaning import plain, says_quit
from handlers.conversation.parts import part_of
from handlers.ui.catalogue import N_, _
from handlers.ui.messenger import Content
from handlers.ui.text import lines, paragraphs
from prompts import messages
from prompts.structures import Notes, WrittenTemplate
from storage.records import Opening, Seat, Template

NAME_LENGTH = 32
NONE = {"none", "no", "nothing", "n/a", "-", "无", "没有", "都没有"}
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


class Progress(BaseModel):
    notes: Notes
    language: str


async def template(visit: MessageVisit) -> None:
    if len(await visit.store.templates.of_chat(visit.seat.chat_id)) >= template_cards.LIMIT:
        raise template_cards.no_room()
    if visit.text:
        await turns.begin(visit, ForInterview(began=visit.id).opening(), part_of(visit))
    else:
        await visit.ask(_question(Notes.blank()), ForInterview(notes=Notes.blank(), began=visit.id).opening())


async def take_answer(job: Job) -> None:
    purpose = ForInterview.of(job.opening)
    if purpose.is_over:
        raise Notice(_("That interview is over. /templates shows what is saved, and /template begins another."))
    if says_quit(job.turn.parts[-1].text or job.request.heard):
        await _end(job)
        raise Notice(_("You have left the interview. Nothing was saved."))
    if plain(job.request.text) in NONE:
        job.speak(purpose.language)
    outcome = await job.once(lambda: _advance(job), Progress, WrittenTemplate)
    if isinstance(outcome, Progress):
        so_far = ForInterview(notes=outcome.notes, language=outcome.language, began=purpose.began)
        await job.ask(_question(outcome.notes), so_far.opening())
        return
    await _end(job)
    written = Template(job.turn.id, job.seat.chat_id, job.seat.person_id, outcome.name, outcome.template)
    if saved := await job.store.templates.save(written, template_cards.LIMIT):
        shown = await template_cards.present(job, saved)
        await job.show(Content(paragraphs(_("✓ Saved."), shown.text), shown.keyboard))
    else:  # the last room went during the interview
        await job.show(
            Content(paragraphs(await template_cards.ready_to_copy(job, written), template_cards.no_room().text))
        )


async def _advance(job: Job) -> Progress | WrittenTemplate:
    earlier = ForInterview.of(job.opening).notes
    notes = earlier or Notes.blank()
    asked = notes.missing if earlier else []
    if plain(job.request.text) in NONE:
        notes = notes.model_copy(update={part: [] for part in asked if "goal" not in asked})
    elif job.request.text:
        notes = notes.updated(await job.structure(Notes, messages.take_notes(notes, asked, job.request.text)))
    if notes.missing:
        return Progress(notes=notes, language=job.language)
    written = await job.structure(WrittenTemplate, messages.write_template(notes), notes.variables or ())
    name = re.sub(r"[\W_]+", "-", written.name.casefold())[:NAME_LENGTH].strip("-")
    return WrittenTemplate(name=name or "template", template=written.template)


def _question(notes: Notes) -> str:
    return paragraphs(
        _("To write the template, I need to know:"),
        lines(*(f"• {_(_QUESTIONS[part])}" for part in notes.missing)),
        _("Answer in one message or several. “None” is an answer too, and “quit” leaves."),
    )


async def _end(job: Job) -> None:
    """Its questions stay in the chat, where a reply to one must not take the interview up again."""
    began = ForInterview.of(job.opening).began

    def is_its_own(seat: Seat, opening: Opening) -> bool:
        is_same = opening.kind == ForInterview.kind and ForInterview.of(opening).began == began
        return is_same and (began is not None or seat == job.seat)

    over = replace(ForInterview(is_over=True).opening(), aside=True)
    await job.store.seats.replace_questions(job.seat.chat_id, is_its_own, over)
