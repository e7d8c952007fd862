"""Looks at a painted picture for what it missed. Any failure finds nothing."""

import io
import logging
from contextlib import suppress

from prompts import messages, structures, tags, writer
from prompts.tags import without_control_tags
from providers import pictures
from providers.chat import Reply
from providers.faults import Fault
from providers.prices import guess_tokens
from storage.renders import Render
from storage.usage import Spent
from studio import language, model_input, versions
from studio.core import Studio
from studio.words import clip

log = logging.getLogger(__name__)

COPY_EDGE = 768
COPY_TOKENS = 800  # a guess, until the host has counted
FINDINGS, FINDING_LENGTH = 3, 120


async def check(studio: Studio, render: Render, copy: bytes | None = None) -> None:
    """Stores what it finds with the render. `copy` is from `copy_to_check`, where the caller has one."""
    async with studio.checking_slots:
        copy = copy or await copy_to_check(await studio.small_copies.of(render.id, COPY_EDGE))
        draft = await studio.store.drafts.get(render.chat_id, render.draft_id)
        if not (model := studio.vision_model) or not copy or not draft:
            return
        line, came = await studio.store.drafts.line(draft.id), Reply()
        requests = writer.numbered(versions.for_a_model(line))
        facts = await model_input.facts_of(studio.store, draft.chat_id, draft.request, line)
        call = messages.check_picture(requests, language.english_name(studio.language_of(draft)), copy, **facts)
        sent = guess_tokens(call[0]["content"], requests, *facts.values()) + COPY_TOKENS
        try:
            async with studio.budget.charged(render.seat, model, "check", lambda: came.used_after(sent)):
                reply = await model.complete(call, as_json=True, into=came)
            found = structures.parse(structures.Findings, reply.text).missed
        except (Fault, Spent, ValueError) as error:
            log.info("The check of render %s came to nothing: %s", render.id, type(error).__name__)
            return
    plain = (" ".join(tags.without_tags(without_control_tags(each)).split()) for each in found)
    if missed := [clip(each, FINDING_LENGTH) for each in dict.fromkeys(plain) if each][:FINDINGS]:
        await studio.store.ledger.note_missed(render.id, missed)


async def copy_to_check(photo: bytes | None) -> bytes | None:
    with suppress(ValueError):
        return await pictures.converting(pictures.shrunk, io.BytesIO(photo), COPY_EDGE) if photo else None
    return None
