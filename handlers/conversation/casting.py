"""Brings in the saved characters that a request names."""

import re
from dataclasses import replace

from handlers.conversation.drafting import Brief

_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # Korean joins its particles to a name


async def with_characters(brief: Brief) -> Brief:
    """Adds those that the request names to its references, as far as the host has room."""
    job = brief.job
    saved = await job.store.characters.of_chat(*job.store.chats.ids_of(job.seat.chat_id))
    named = [each.picture_id for each in saved if _names(brief.request, each.name)]
    picture_ids = list(dict.fromkeys([*brief.picture_ids, *named]))[: job.app.rules.can.references]
    characters = [each for picture_id in picture_ids for each in saved if each.picture_id == picture_id]
    return replace(brief, picture_ids=picture_ids, characters=characters)


def _names(request: str, name: str) -> bool:
    """As a whole word in any case, and anywhere in a script that has no spaces."""
    before, after = (
        f"[^\\W{_UNSPACED}]" if re.match(rf"[^\W{_UNSPACED}]", edge) else "(?!)" for edge in (name[0], name[-1])
    )
    return bool(re.search(rf"(?<!{before}){re.escape(name.casefold())}(?!{after})", request.casefold()))
