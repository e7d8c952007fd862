"""Further calls about a stored draft: its translation, its intent, and Ideas."""

import logging

from prompts import messages, tags
from prompts.structures import Ideas, Remarks
from providers.faults import Cause, Fault, Service
from storage.records import (
    Draft,
    Plan,
    Prompt,
)
from studio import language, model_input
from studio.jobs import OnText, StudioJob

log = logging.getLogger(__name__)


def wants_a_translation(draft: Draft) -> bool:
    is_the_writers = draft.subject != Prompt(is_exact=True) and not isinstance(draft.subject, Plan)
    return is_the_writers and draft.language != language.ENGLISH


async def translate(job: StudioJob, draft: Draft, on_text: OnText | None = None) -> str:
    """Stores it too. It is empty if it failed."""
    if draft.translation is not None:
        return draft.translation
    call = messages.call("translator", language=language.english_name(draft.language), prompt=draft.prompt)
    try:
        translation = tags.without_tags(await job.complete(call, on_text, purpose="translation"))
    except Fault as fault:
        log.warning("A translation failed: %s", fault)
        translation = ""
    await job.store.drafts.set_translation(draft.turn_id, translation)
    return translation


def wants_an_intent(draft: Draft) -> bool:
    return draft.depth > 1 and bool(draft.request.text) and not draft.intent and not isinstance(draft.subject, Plan)


async def rewrite_intent(job: StudioJob, draft: Draft) -> None:
    call = messages.rewrite_intent(*model_input.summary_of(await job.store.drafts.line(draft.id)))
    try:
        intent = tags.without_tags(await job.complete(call, purpose="intent"))
    except Fault as fault:
        log.warning("An intent was not rewritten: %s", fault)  # the next turn uses the last good one
        return
    if intent:
        await job.store.drafts.set_intent(draft.id, intent)


async def suggest_ideas(job: StudioJob) -> Remarks:
    """Ideas, which are one question about what the requests behind the opening's draft leave open."""
    draft = await job.studio.draft(job.seat.chat_id, job.opening.parent_id)
    _history, intent, since = model_input.summary_of(await job.store.drafts.line(draft.id))
    call = messages.suggest_ideas(intent, since, draft.scene, job.language_name)
    reply = await job.structure_or_remarks(Ideas, call, may_talk=True)
    if not isinstance(reply, Ideas) and reply.elsewhere:  # there are no words to hand on
        raise Fault(Service.CHAT, Cause.MALFORMED)
    return reply
