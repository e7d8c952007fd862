"""Writes the plan of a set. It is a draft like any other, so its card has Style, the ratio and Undo."""

from dataclasses import replace

from handlers.conversation.casting import with_characters
from handlers.conversation.drafting import Brief
from handlers.ui.catalogue import _
from handlers.ui.language import english_name
from handlers.ui.plans import StoredPlan, plan_of
from handlers.ui.text import clip
from prompts import messages
from prompts.messages import SUMMARY_LENGTH, Messages
from prompts.replies import without_control_tags
from prompts.structures import Plan, Replan
from storage.records import Draft

REQUEST_LENGTH = 300  # of the text, in the history


async def first(brief: Brief, text: str, remark: str, anchor_id: int | None) -> Draft:
    brief = await with_characters(brief)
    plan = await brief.job.structure(Plan, await _call(brief, text, remark, anchor_id))
    return replace(_draft(brief, plan, text), request=clip(text, REQUEST_LENGTH), depth=1, anchor_id=anchor_id)


async def revised(brief: Brief) -> Draft | None:
    """None if the words do not go on from a plan, or turn out to be about something else."""
    if not (parent := brief.parent) or not parent.plan:
        return None
    earlier, brief = plan_of(parent), await with_characters(brief)
    call = await _call(brief, earlier.text, brief.request, brief.anchor_id, earlier)
    plan = (await brief.job.structure(Replan, call)).root if brief.request else await brief.job.structure(Plan, call)
    if not isinstance(plan, Plan):
        return None
    is_painted = await brief.job.store.pages.painted(parent.id)
    say = _("Approving this paints every page anew. To change just one, press Redo under the album.")
    return replace(_draft(brief, plan, earlier.text), say=say if is_painted else None)


async def _call(brief: Brief, text: str, request: str, anchor_id: int | None, earlier: Plan | None = None) -> Messages:
    job = brief.job
    painted = await job.store.ledger.get(job.seat.chat_id, anchor_id) if anchor_id else None
    cover = await job.store.drafts.get(job.seat.chat_id, painted.draft_id) if painted else None
    names = {each.picture_id: each.name for each in brief.characters}
    return messages.plan_pages(
        text,
        english_name(job.language),
        style=job.app.styles[brief.style].description,
        cover=cover.scene[:SUMMARY_LENGTH] if cover else "",
        references=", ".join(names.get(each, "a photo") for each in brief.picture_ids),
        plan=earlier.model_dump_json(exclude={"text"}) if earlier else "",
        wishes=[step.request for step in brief.line if step.request][1:],
        request=request,
    )


def _draft(brief: Brief, plan: Plan, text: str) -> Draft:
    for page in plan.pages:  # JSON can spell a tag so that the reply did not show it
        page.prompt = without_control_tags(page.prompt) or "…"
    prompts = "\n\n".join(f"{number}. {page.prompt}" for number, page in enumerate(plan.pages, 1))
    return replace(brief.draft(prompts), plan=StoredPlan(**dict(plan), text=text).model_dump())
