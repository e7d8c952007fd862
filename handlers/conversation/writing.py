"""The work of a prompt's turn. The card gets its buttons the moment the prompt is whole."""

import asyncio
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from handlers.context.job import Job
from handlers.context.notice import Notice
from handlers.context.purpose import outcome_of
from handlers.conversation import planning, presenting, talk
from handlers.conversation.casting import with_characters
from handlers.conversation.drafting import Brief, brief_for
from handlers.conversation.following import follow, followable
from handlers.conversation.purposes import Answer, ForPrompt
from handlers.ui import faces
from handlers.ui.catalogue import _
from handlers.ui.messenger import Content
from prompts import replies, tags, writer
from prompts.messages import Messages
from prompts.tags import Tagged
from providers.chat import OPEN_STREAMS
from providers.faults import Cause, Fault, Service
from storage.records import Draft


class Desks:
    """A turn that waits for the model holds all that it will send, so the rest of a crowd waits before that."""

    def __init__(self) -> None:
        self.free = asyncio.Semaphore(OPEN_STREAMS + 20)


async def write(job: Job) -> None:
    if await presenting.resumed(job):
        return
    began_with_a_photo = job.turn.parts[0].attachment and job.request.picture_ids  # and not with a button
    if began_with_a_photo and not job.request.text:
        opening = (await brief_for(job)).opening_with_photos()
        await job.ask(_("What shall I make of this photo?"), opening, _("My cat as a scholar"))
        return
    async with nullcontext() if ForPrompt.of(job.opening).exact else job.app.state(Desks).free:
        brief = await brief_for(job)
        result: Draft | Answer | None = outcome_of(job.turn, Answer) or await planning.revised(brief)
        if not result and brief.parent and brief.parent.plan:  # the words were about something else
            brief = replace(
                brief, parent=None, line=(), canvas=None, picture_ids=brief.new_photos, left_id=brief.parent.id
            )
        result = result or await _result_of(await with_characters(brief))
    if isinstance(result, Draft):
        await job.close(result)
        await presenting.present(job, result)
    else:
        await talk.answer(job, result, brief.opening_with_photos(), brief.recent.idea_id)


async def _result_of(brief: Brief) -> Draft | Answer:
    if brief.is_exact:
        if not (prompt := replies.without_control_tags(brief.request)):
            raise Notice(_("There are no words in that to paint from."))
        return brief.draft(prompt)
    job = brief.job
    reply = followable(await _reply_to(job, await brief.messages()), brief)
    brief = await with_characters(await follow(reply, brief))
    if not reply.prompt and _needs_a_prompt(reply, brief):
        reply = await _with_a_prompt(reply, brief)
    if reply.prompt:
        is_no_retouch = brief.purpose.picture and not job.app.rules.can.edits and not brief.is_new_idea
        say = reply.say + (" " + _("I cannot retouch, so this paints the picture afresh.") if is_no_retouch else "")
        return replace(brief.draft(reply.prompt), say=say.strip() or None, offers=list(reply.offers))
    if brief.parent and (reply.ratio or reply.back):
        variant = brief.parent.variant(job.turn.id, job.seat, brief.ratio)
        return replace(variant, say=reply.say or None, heard=job.request.heard or None, left_id=brief.left_id)
    if brief.may_talk and (reply.say or reply.offers):
        said = brief.latest.text[: writer.EXCHANGE_LENGTH]
        return Answer(
            said=said, say=reply.say, offers=list(reply.offers), draft_id=job.opening.parent_id, ratio=reply.ratio
        )
    raise Fault(Service.CHAT, Cause.MALFORMED)


def _needs_a_prompt(reply: Tagged, brief: Brief) -> bool:
    """An old prompt cannot show a new style, nor a photo, a failed request or a button's words."""
    brings_more = brief.new_photos or brief.failed or not brief.may_talk
    return bool(reply.style or (brief.parent and (reply.ratio or reply.back) and brings_more))


async def _with_a_prompt(reply: Tagged, brief: Brief) -> Tagged:
    second = await _reply_to(brief.job, await brief.messages(wants_prompt=True), say=reply.say)
    if not second.prompt or (second.is_retouch and not brief.retouches):
        raise Fault(Service.CHAT, Cause.MALFORMED)
    return replace(reply, prompt=second.prompt, say=reply.say or second.say)


async def _reply_to(job: Job, call: Messages, say: str = "") -> Tagged:
    return tags.read(await job.complete(call, partial(_preview, job, say) if job.seat.is_private else None))


def _preview(job: Job, say: str, reply_so_far: str) -> None:
    async def drawing() -> Content | None:
        so_far = tags.read_so_far(reply_so_far)
        return faces.writing(so_far.prompt, say or so_far.say) if so_far.prompt or so_far.say else None

    job.message.preview(drawing)
