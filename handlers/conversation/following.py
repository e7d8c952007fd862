"""Does what the tags of the writer's reply ask. A tag that cannot be followed is passed over."""

import re
from dataclasses import replace

from handlers.conversation.drafting import Brief, as_retouch, brief_from
from handlers.ui.ratios import RATIOS, as_ratio
from handlers.ui.styles import STYLE_LENGTH, as_style
from prompts.tags import Tagged
from providers.faults import Cause, Fault, Service


def followable(reply: Tagged, brief: Brief) -> Tagged:
    """The reply with only the tags that can be followed, each spelled as the bot spells it."""
    if not brief.request:  # a button has said what is wanted
        return Tagged(prompt=reply.prompt, say=reply.say, is_retouch=reply.is_retouch)
    ratio = as_ratio(reply.ratio) if as_ratio(reply.ratio) in RATIOS else ""
    if brief.retouches:  # the retoucher was offered no tags
        return Tagged(prompt=reply.prompt, say=reply.say, ratio=ratio)
    style = as_style(brief.job.app.styles, reply.style) if len(reply.style) <= STYLE_LENGTH else ""
    is_retouch = reply.is_retouch and bool(reply.prompt)
    is_new = reply.is_new and bool(brief.latest.text and (reply.prompt or style)) and not (is_retouch and brief.canvas)
    return replace(
        reply,
        ratio=ratio,
        style=style,
        back="" if is_new else _earlier_request(reply, brief),
        offers=tuple(
            name
            for name in reply.offers
            if name in ("cover", "illustrate") or (name in ("ideas", "sketches") and brief.parent)
        ),
        is_new=is_new,
        is_retouch=is_retouch,
    )


def _earlier_request(reply: Tagged, brief: Brief) -> str:
    number, latest = re.fullmatch(r"\D*(\d{1,6})\D*", reply.back), brief.parent.depth if brief.parent else 0
    if not number or (reply.prompt and int(number[1]) == latest):  # which is where a prompt goes on from anyway
        return ""
    return number[1] if 1 <= int(number[1]) <= latest else ""


async def follow(reply: Tagged, brief: Brief) -> Brief:
    left_id = brief.parent.id if brief.parent else None
    if reply.is_new:
        brief = replace(brief, parent=None, line=(), canvas=None, left_id=left_id, is_new_idea=True)
        brief = replace(brief, picture_ids=brief.new_photos, recent=replace(brief.recent, exchanges=()))
    elif reply.back:
        made_by_requests = [step.id for step in brief.line if step.request]
        earlier = await brief_from(brief.job, made_by_requests[int(reply.back) - 1])
        brief = replace(earlier, recent=brief.recent, left_id=left_id)
    if reply.is_retouch:
        if not brief.canvas:  # the text is an instruction, which must not be painted as a prompt
            raise Fault(Service.CHAT, Cause.MALFORMED)
        brief = as_retouch(brief, brief.canvas)
    return replace(brief, style=reply.style or brief.style, ratio=reply.ratio or brief.ratio)
