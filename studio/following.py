"""Sorts what a model's reply asks for into what can be followed and what cannot, and keeps its remark true."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from prompts.structures import CAPTION_LENGTH, Remarks
from prompts.styles import STYLE_LENGTH, Style, Styles
from prompts.tags import Tagged, without_tags
from studio.drafting import NextDraft
from studio.ratios import RATIOS, as_ratio
from studio.versions import along


@dataclass(frozen=True, kw_only=True)
class Wording:
    """The caller's own words, for the writer to use and for a draft or an answer to carry."""

    nothing_changed: str
    partly_followed: str
    no_such_version: str
    no_such_shape: str  # with {ratios}
    no_room_for: str  # with {names}
    cannot_retouch: str
    most_pages: str
    no_such_page: str
    caption_too_long: str
    earlier_concepts: str
    buttons: Mapping[str, str] = field(default_factory=dict)  # by their English names, where the person sees others
    name_of: Callable[[Style], str] = lambda style: style.name


def as_tags(remarks: Remarks) -> Tagged:
    return Tagged(
        say=without_tags(remarks.say), ratio=remarks.ratio, style=remarks.style, back=remarks.back, is_undo=remarks.undo
    )


def followable(
    reply: Tagged,
    styles: Styles,
    wording: Wording,
    coming: NextDraft | None = None,
    *,
    has_more: bool = False,
    is_a_page: bool = False,
) -> Tagged:
    """`has_more` is whether the reply changes something beside its tags and its prompt, as a plan does."""
    parent, is_retouch = coming and coming.parent, reply.is_retouch and bool(reply.prompt)
    is_new = (
        reply.is_new and bool(coming and coming.job.latest.text) and not (is_retouch and coming and coming.retouchable)
    )
    offered = ("cover", "illustrate", *(("ideas", "sketches") if parent else ()))
    goes_back = reply.goes_back and not is_new
    target_id = draft_to_go_back_to(reply, coming) if coming and goes_back else None
    caption = reply.caption if is_a_page and not is_new and len(reply.caption) <= CAPTION_LENGTH else ""
    has_lettering = reply.title or reply.inscription or reply.seal or (coming and coming.request.lettering)
    kept = replace(
        reply,
        places=reply.places if has_lettering else (),
        caption=caption,
        ratio=ratio if (ratio := as_ratio(reply.ratio)) in RATIOS else "",
        style=styles.named(reply.style) if len(reply.style) <= STYLE_LENGTH else "",
        back=reply.back if target_id else "",
        is_undo=reply.is_undo and bool(target_id),
        offers=tuple(name for name in reply.offers if name in offered),
        is_new=is_new,
        is_retouch=is_retouch,
    )
    why = [wording.no_such_version] if goes_back and not target_id else []
    why += [wording.no_such_shape.format(ratios=", ".join(RATIOS))] if reply.ratio and not kept.ratio else []
    why += [wording.caption_too_long if is_a_page else wording.no_such_page] if reply.caption and not caption else []
    is_in_vain = not reply.prompt and (
        reply.is_retouch or (reply.offers and not kept.offers) or reply.places != kept.places
    )
    if not parent and reply.prompt and not reply.say and not reply.ratio:  # a stray tag, and nothing was claimed
        return kept
    if not (why or (reply.style and not kept.style) or (is_in_vain and reply.say)):
        return kept
    changes = has_more or caption or kept.letters or kept.prompt or kept.ratio or kept.style or target_id or is_new
    return replace(kept, say=" ".join([wording.partly_followed if changes else wording.nothing_changed, *why]))


def draft_to_go_back_to(reply: Tagged, coming: NextDraft) -> int | None:
    """Version 0 is where the idea before this one was left."""
    if not reply.back:
        return coming.parent.undo_id if coming.parent else coming.left_id
    number, versions = re.fullmatch(r"[^\d-]*(\d{1,6})\D*", reply.back), [*along(coming.line), *coming.later]
    if not number or int(number[1]) > len(versions):
        return None
    if int(number[1]):
        return versions[int(number[1]) - 1].draft.id
    return (coming.line[0].left_id if coming.line else coming.left_id) or None


def remark_on(coming: NextDraft, say: str, wording: Wording) -> str | None:
    """The model's, with what the person must be told beside it."""
    no_room = wording.no_room_for.format(names=", ".join(coming.left_out)) if coming.left_out else ""
    return f"{say} {no_room}".strip() or None
