"""What a card looks like."""

import re
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import assert_never

from telegram import InlineKeyboardMarkup

from handlers.ui import set_layout
from handlers.ui.buttons import Action, Button, button, grid, keyboard, page_of, ticked
from handlers.ui.catalogue import N_, _
from handlers.ui.messenger import Content
from handlers.ui.text import SAY_LENGTH, bold, copyable, dollars, folded, italic, lines, paragraphs
from prompts.styles import Style, Styles
from providers.faults import Cause
from storage.records import Card, Draft, Enlargement, Face, Lettering, Plan, Prompt, Retouch
from storage.renders import PAINTED, UNDER_WAY, UNSENT, Delay, Render, RenderState, Sketches
from studio import looks
from studio.core import Rules, Studio
from studio.ratios import RATIOS
from studio.sets import SetNow
from studio.words import clip

PROMPT_LENGTH = 3000  # a longer prompt comes as a file, and the card shows how it begins
EXCERPT_LENGTH = 1200
BODY_LENGTH = 3800  # the rest of a message is for the card's own short lines
HEARD_LENGTH = 500
MODELS_PER_PAGE = 5  # with Back, three rows of two
_SPOKEN_OF = (
    *("✅ Approve", "✏️ Refine", "🎨 Style", "💡 Ideas", "↩️ Undo", "📰 Cover", N_("Sketches"), "📚 Illustrate"),
    *("🖌 Retouch", N_("Again"), "Next in series", "📎 File", "⋯ More", "New picture", "🔍 Large", "✂️ Crop"),
    *("Text", "Move", "Model"),
)


def preview(prompt_so_far: str, say: str = "") -> Content:
    if not prompt_so_far:
        return Content(clip(f"{say} …", BODY_LENGTH))
    return Content(paragraphs(clip(say, SAY_LENGTH), copyable(clip(f"{prompt_so_far} …", PROMPT_LENGTH))))


def text(
    draft: Draft,
    styles: Styles,
    status: str | None,
    *,
    can_match: bool = True,
    now: SetNow | None = None,
    page_number: int | None = None,
    lacks_its_look: bool = False,
    names_its_model: bool = False,
) -> str:
    """`can_match` is whether the image model will be shown the picture that this one is to match."""
    words_alone = _("These pictures can share only their words, so they may not match closely.")
    no_look = _("The image model cannot be shown the chat's look here, so it is not used.")
    model = [model_name(draft.request.model)] if names_its_model else []
    summary = lines(
        italic(" · ".join([*_summary(draft, styles, page_number), *model])),
        None if can_match else italic(words_alone),
        italic(no_look) if lacks_its_look else None,
        status,
    )
    if now:
        pages = set_layout.pages(now, marks_what_to_paint=bool(now.painted or now.editions) and not now.is_in_force)
        say = clip(draft.say or "", SAY_LENGTH)
        return paragraphs(bold(now.plan.title), pages, say, set_layout.warnings(now.plan), summary)
    fits, shown = not needs_a_file(draft), draft.scene if isinstance(draft.subject, Enlargement) else draft.prompt
    prompt = clip(shown, PROMPT_LENGTH if fits else EXCERPT_LENGTH)
    translation = None if shown != draft.prompt else draft.translation  # a retouch's is of its last change alone
    heard, say = clip(draft.request.heard or "", HEARD_LENGTH), clip(draft.say or "", SAY_LENGTH)
    return paragraphs(
        heard and f"🎤 {heard}",
        say,
        clip(
            translation or "",
            max(1, BODY_LENGTH - len(prompt) - len(heard) - len(say) - len(lettering(draft.request.lettering))),
        ),
        italic(_("The translation failed; the prompt is not affected.")) if draft.translation == "" else None,
        lines(
            folded(copyable(prompt)) if translation else copyable(prompt),
            None if fits else italic(_("The whole prompt is in the file or messages next to this card.")),
        ),
        lettering(draft.request.lettering),
        summary,
    )


def lettering(words: Lettering | None) -> str:
    if not words:
        return ""
    parts = {
        _("Title: {words}"): words.title,
        _("Inscription: {words}"): words.inscription,
        _("Seal: {words}"): words.seal,
    }
    return "\n".join(label.format(words=" / ".join(each.splitlines())) for label, each in parts.items() if each)


def needs_a_file(draft: Draft) -> bool:
    lettered = sum(map(len, draft.request.lettering.words)) if draft.request.lettering else 0
    return len(draft.prompt) > PROMPT_LENGTH - 2 * lettered and not isinstance(draft.subject, Plan)


@dataclass(frozen=True)
class SoFar:
    """As much of what has been bought as the buttons depend on."""

    is_approved: bool
    can_crop: bool
    now: SetNow | None = None  # of a plan


def buttons(draft: Draft, card: Card | None, studio: Studio, so_far: SoFar) -> InlineKeyboardMarkup:
    back, request, styles = button(_("‹ Back"), Action.BACK, draft.id), draft.request, studio.styles
    if card and card.face == Face.STYLES:
        choices = style_buttons(styles, "" if looks.wanted_by(request) else request.style, Action.STYLE, draft.id)
        return grid([*page_of(choices, card.page, Action.STYLES, draft.id), back], across=3)
    if card and card.face == Face.RATIOS:
        return grid([*ratio_buttons(request.ratio, Action.RATIO, draft.id), back], across=5)
    if card and card.face == Face.MODELS:
        choices = model_buttons(studio.image_models.values(), request.model, Action.MODEL, draft.id)
        shown = [*page_of(choices, card.page, Action.MODELS, draft.id, size=MODELS_PER_PAGE), back]
        return grid(shown, across=2)
    first, second, rest = _rows(draft, so_far, studio.rules_of(request))
    model = [button(_("Model"), Action.MODELS, draft.id)]
    if not studio.has_its_model(request):
        first = model
    elif len(studio.image_models) > 1 and not isinstance(draft.subject, Enlargement):
        rest += model
    if card and card.face == Face.MORE:
        return _more(rest, _undo(draft), back)
    return keyboard(first, [*second, *([button(_("⋯ More"), Action.OTHERS, draft.id)] if rest else [])])


def _more(offered: Sequence[Button], undo: Button, back: Button) -> InlineKeyboardMarkup:
    """People tap Undo again and again, so it stays out of the first row, where the card's face has those that buy."""
    others, last = [each for each in offered if each != undo], [undo] if undo in offered else []
    half = len(offered) // 2 + 1
    return keyboard(others[:half], [*others[half:], *last, back]) if others else keyboard([back], last)


def _undo(draft: Draft) -> Button:
    return button(_("↩️ Undo"), Action.UNDO, draft.id)


def _rows(draft: Draft, so_far: SoFar, rules: Rules) -> tuple[list[Button], list[Button], list[Button]]:
    """The two that a card shows, and what More has."""

    def offer(label: str, action: Action, condition: object = True) -> list[Button]:
        return [button(label, action, draft.id)] if condition else []

    approve = offer(_("✅ Approve"), Action.APPROVE) + offer(_("✂️ Crop"), Action.CUT, so_far.can_crop)
    refine = offer(_("✏️ Refine"), Action.REFINE)
    shaping = refine + offer(_("🎨 Style"), Action.STYLES) + offer(draft.request.ratio, Action.RATIOS)
    rest = offer(_("💡 Ideas"), Action.IDEAS, isinstance(draft.subject, Prompt))
    rest += [_undo(draft)] if draft.undo_id else []
    rest += offer(_("New picture"), Action.NEW_PICTURE, draft.depth > 1)
    offers = article_buttons(draft.turn_id, draft.offers)
    if so_far.is_approved:
        return offers, shaping, rest
    match draft.subject:
        case Prompt():
            sketches = [sketches_button(draft.id, rules.sketches_count_as)]
            is_full = offers or so_far.can_crop  # a third button would be cut short, and this one names a price
            return (approve + offers, shaping, sketches + rest) if is_full else (approve + sketches, shaping, rest)
        case Retouch():
            return approve + offer(_("Repaint"), Action.REPAINT), refine, offers + rest
        case Enlargement():
            return offer(_("✅ Approve"), Action.APPROVE), refine, []
        case Plan():
            assert so_far.now
            approve, prompts = set_layout.approve_buttons(so_far.now), offer(_("📝 Prompts"), Action.PROMPTS)
            return (approve, shaping, prompts + rest) if len(approve) > 1 else (approve + prompts, shaping, rest)
        case _:
            assert_never(draft.subject)


def progress(renders: Sequence[Render], place_in_queue: int, now: SetNow | None) -> str:
    """Where a draft's latest render stands."""
    latest = renders[-1]
    if now and not any(render.state in UNDER_WAY for render in renders) and (now.painted or not now.to_paint):
        return _("✓ Painted") if len(now.painted) == len(now.pages) else set_layout.count_painted(now)
    if now and any(render.state in (RenderState.SENT, *PAINTED) for render in renders):
        return _("🖌 Painting… {done} of {count} done · /cancel").format(done=len(now.painted), count=len(now.pages))
    if latest.state in UNSENT:
        return _("⏳ Number {place} in the queue · /cancel").format(place=place_in_queue)
    if latest.state == RenderState.SENT:
        doing = _("🖌 Sketching…") if isinstance(latest.kind, Sketches) else _("🖌 Painting…")
        seconds = int(time.time() - (latest.progress.sent_at or 0))
        return doing + " " + _("{seconds} s").format(seconds=seconds) if seconds else doing
    if any(render.state in PAINTED for render in renders):
        return _("✓ Painted")
    if latest.outcome.cause == Cause.RESTORED:
        return _("The bot was restored from a backup; see below.")
    if all(render.state == RenderState.FAILED for render in renders):
        if any(render.outcome.billed for render in renders):
            return _("No picture came. You can approve it again.")
        return _("No picture came, and it cost nothing. You can approve it again.")
    return _("No picture came; see below.")


def delay(render: Render) -> str | None:
    if (render.state, render.progress.delay) == (RenderState.APPROVED, Delay.NO_PAINTER):
        return _("⏳ Still waiting: nothing is being painted just now. The bot's admin has been told. /cancel")
    if (render.state, render.progress.delay) == (RenderState.APPROVED, Delay.RATE_LIMIT):
        return _("⏳ The image model is busy, and has asked me to wait a little. /cancel")
    if (render.state, render.progress.delay) == (RenderState.SENT, Delay.LINK):
        return _("⏳ The picture is painted, but its link does not answer yet. I will keep trying for an hour.")
    return None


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


def model_buttons(models: Iterable[Rules], chosen: str, action: Action, target: int) -> list[Button]:
    return [
        button(ticked(f"{each.name} · {price_of(each)}", each.name == chosen), action, target, each.name)
        for each in models
    ]


def price_of(model: Rules) -> str:
    """Of one picture."""
    price = model.picture_price.picture
    return _("no price") if price is None else dollars(price) if price else _("free")


def model_name(name: str) -> str:
    return _("Model: {name}").format(name=name)


def translated_labels() -> dict[str, str]:
    """What the buttons that the writer may speak of say in the present language, by their English names."""
    return {_words_of(label): _words_of(_(label)) for label in _SPOKEN_OF if _(label) != label}


def _words_of(label: str) -> str:
    return re.sub(r"^\W+", "", label)


def style_name(style: Style) -> str:
    return clip(" ".join(_(style.name).split()), 24)


def _summary(draft: Draft, styles: Styles, page_number: int | None) -> list[str]:
    request, style = draft.request, styles[draft.request.style]
    sent = [name for name, each in request.cast.items() if each in draft.references]
    names = [f"👤 {clip(', '.join(sent), 120)}"] if sent else []
    page = [_("for page {number} of the set").format(number=page_number)] if page_number else []
    others = len(request.photos) - len(request.characters)
    look = [_("The chat's look")] if looks.wanted_by(request) else []
    after_the_manner = [request.ratio, *([f"📷 {others}"] if others > 0 else []), *names, *page]
    match draft.subject:
        case Prompt(is_exact=True):
            return [_("Exact words"), *look, *after_the_manner]
        case Prompt() | Plan():
            return [*(look or [style_name(style) if style.description else _("No style")]), *after_the_manner]
        case Retouch():
            return [_("A retouch"), request.ratio, *names, *page]
        case Enlargement():
            return [_("Large"), request.ratio]
        case _:
            assert_never(draft.subject)
