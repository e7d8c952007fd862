"""What a card looks like."""

import re
from collections.abc import Sequence

from telegram import InlineKeyboardMarkup

from handlers.ui.buttons import Action, Button, button, grid, keyboard, page_of, ticked
from handlers.ui.catalogue import N_, _
from handlers.ui.messenger import Content
from handlers.ui.plans import plan_of
from handlers.ui.ratios import RATIOS
from handlers.ui.text import bold, clip, copyable, italic, lines, paragraphs
from prompts.styles import Style, Styles
from storage.records import Card, Draft, Face

PROMPT_LENGTH = 3000  # a longer prompt comes as a file, and the card shows how it begins
EXCERPT_LENGTH = 1200
BODY_LENGTH = 3800  # the rest of a message is for the card's own short lines
HEARD_LENGTH = 500
SAY_LENGTH = 400
_SPOKEN_OF = (
    *("✅ Approve", "✏️ Refine", "🎨 Style", "💡 Ideas", "↩️ Undo", "📰 Cover", N_("Sketches"), "📚 Illustrate"),
    *("🖌 Retouch", N_("Again"), "Next in series", "📎 File", "⋯ More", "🔍 Large", "✂️ Crop"),
)


def writing(prompt_so_far: str, say: str = "") -> Content:
    if not prompt_so_far:
        return Content(clip(f"{say} …", BODY_LENGTH))
    return Content(paragraphs(clip(say, SAY_LENGTH), copyable(clip(f"{prompt_so_far} …", PROMPT_LENGTH))))


def card_text(draft: Draft, style: Style, status: str | None, *, can_match: bool = True) -> str:
    """`can_match` is whether the image model will be shown the picture that this one is to match."""
    summary = lines(italic(_summary(draft, style)), None if can_match else italic(_words_alone()), status)
    if draft.plan:
        plan = plan_of(draft)
        pages = lines(*(f"{number}. {page.caption}" for number, page in plan.by_number.items()))
        return paragraphs(bold(plan.title), pages, draft.say, summary)
    fits = not needs_a_file(draft)
    prompt = clip(draft.scene if draft.enlarges else draft.prompt, PROMPT_LENGTH if fits else EXCERPT_LENGTH)
    heard, say = clip(draft.heard or "", HEARD_LENGTH), clip(draft.say or "", SAY_LENGTH)
    return paragraphs(
        heard and f"🎤 {heard}",
        say,
        clip(draft.translation or "", max(1, BODY_LENGTH - len(prompt) - len(heard) - len(say))),
        italic(_("The translation failed; the prompt is not affected.")) if draft.translation == "" else None,
        lines(
            copyable(prompt),
            None if fits else italic(_("The whole prompt is in the file or messages next to this card.")),
        ),
        summary,
    )


def needs_a_file(draft: Draft) -> bool:
    return len(draft.prompt) > PROMPT_LENGTH and not draft.plan


def card_keyboard(
    draft: Draft, card: Card | None, styles: Styles, *, is_approved: bool, sketches_count_as: int = 1
) -> InlineKeyboardMarkup:
    back = button(_("‹ Back"), Action.BACK, draft.id)
    if card and card.face == Face.STYLES:
        choices = style_buttons(styles, draft.style, Action.STYLE, draft.id)
        return grid([*page_of(choices, card.page, Action.STYLES, draft.id), back], across=3)
    if card and card.face == Face.RATIOS:
        return grid([*ratio_buttons(draft.ratio, Action.RATIO, draft.id), back], across=4)

    def offer(label: str, action: Action, condition: object = True) -> list[Button]:
        return [button(label, action, draft.id)] if condition else []

    refine, ratio = offer(_("✏️ Refine"), Action.REFINE), offer(draft.ratio, Action.RATIOS)
    style, is_scene = offer(_("🎨 Style"), Action.STYLES), not draft.retouches
    approve, undo = offer(_("✅ Approve"), Action.APPROVE), offer(_("↩️ Undo"), Action.UNDO, draft.undo_id)
    new = offer(_("New picture"), Action.NEW_PICTURE, draft.depth > 1)
    if is_approved:
        return keyboard(refine + style + ratio)
    if draft.enlarges:
        return keyboard(approve + refine)
    if draft.plan:
        count = len(plan_of(draft).pages)
        approve = offer(_("✅ Approve {count} pictures").format(count=count), Action.APPROVE)
        return keyboard(approve, refine + style + ratio, offer(_("📝 Prompts"), Action.PROMPTS) + undo + new)
    cover = article_buttons(draft.turn_id, draft.offers)
    if not is_scene:
        return keyboard(approve + refine, offer(_("Repaint"), Action.REPAINT) + ratio, undo + cover)
    rest = offer(_("💡 Ideas"), Action.IDEAS) + undo + (cover or new)
    return keyboard(
        [*approve, sketches_button(draft.id, sketches_count_as)], refine + style + ratio + rest[:-3], rest[-3:]
    )


def sketches_button(draft_id: int, counts_as: int) -> Button:
    """It carries the count that it shows, so that it never buys more than it says."""
    return button(_("Sketches (uses {count})").format(count=counts_as), Action.SKETCHES, draft_id, counts_as)


def article_buttons(turn_id: int, offers: Sequence[str]) -> list[Button]:
    cover = [button(_("📰 Cover"), Action.COVER, turn_id)] if "cover" in offers else []
    return [*cover, button(_("📚 Illustrate"), Action.ILLUSTRATE, turn_id)] if cover or "illustrate" in offers else []


def style_buttons(styles: Styles, chosen: str, action: Action, target: int) -> list[Button]:
    return [button(ticked(style_name(style), style.key == chosen), action, target, style.key) for style in styles]


def ratio_buttons(chosen: str, action: Action, target: int) -> list[Button]:
    return [button(ticked(ratio, ratio == chosen), action, target, ratio) for ratio in RATIOS]


def style_name(style: Style) -> str:
    return clip(" ".join(_(style.name).split()), 24)


def translated_labels() -> dict[str, str]:
    """What the buttons that the writer may speak of say in the present language, by their English names."""
    return {_words_of(label): _words_of(_(label)) for label in _SPOKEN_OF if _(label) != label}


def _words_of(label: str) -> str:
    return re.sub(r"^\W+", "", label)


def _summary(draft: Draft, style: Style) -> str:
    if draft.enlarges:
        return _("Large") + f" · {draft.ratio}"
    if draft.retouches:
        return " · ".join([_("A retouch"), draft.ratio, *_references(draft)])
    manner = _("Exact words") if draft.exact else style_name(style) if style.description else _("No style")
    others = len(draft.picture_ids) - len(draft.characters)
    return " · ".join([manner, draft.ratio, *([f"📷 {others}"] if others > 0 else []), *_references(draft)])


def _references(draft: Draft) -> list[str]:
    names = [f"👤 {clip(', '.join(draft.characters), 120)}"] if draft.characters else []
    return [*names, _("for its page in the set")] if draft.page_id else names


def _words_alone() -> str:
    return _("These pictures can share only their words, so they may not match closely.")
