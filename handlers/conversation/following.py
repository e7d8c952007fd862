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
        return Tagged(reply.prompt, reply.say, is_retouch=reply.is_retouch)
    ratio = as_ratio(reply.ratio) if as_ratio(reply.ratio) in RATIOS else ""
    if brief.retouches:  # the retoucher was offered no tags
        return Tagged(reply.prompt, reply.say, ratio)
    style = as_style(brief.job.app.styles, reply.style) if len(reply.style) <= STYLE_LENGTH else ""
    is_retouch = reply.is_retouch and bool(reply.prompt)
    is_new = reply.is_new and bool(brief.latest.text and (reply.prompt or style)) and not (is_retouch and brief.canvas)
    number = re.fullmatch(r"\D*(\d{1,6})\D*", reply.back)
    # With a prompt, the latest request is where it goes on from anyway.
    last = (brief.parent.depth if brief.parent else 0) - bool(reply.prompt)
    back = number[1] if number and 1 <= int(number[1]) <= last and not is_new else ""
    offers = tuple(name for name in reply.offers if name == "cover" or (name == "ideas" and brief.parent))
    return Tagged(reply.prompt, reply.say, ratio, style, back, offers, is_new, is_retouch)


async def follow(reply: Tagged, brief: Brief) -> Brief:
    left_id = brief.parent.id if brief.parent else None
    if reply.is_new:
        brief = replace(brief, parent=None, line=(), canvas=None, left_id=left_id, drops_failed=True)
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
