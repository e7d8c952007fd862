"""What a set looks like in a chat: the pages on its plan's card, and its closing message."""

from collections.abc import Container, Sequence

from telegram import InlineKeyboardMarkup

from handlers.ui.buttons import Action, Button, button, keyboard
from handlers.ui.catalogue import N_, _, ngettext
from handlers.ui.causes import why_some_failed
from handlers.ui.messenger import Content
from handlers.ui.text import SAY_LENGTH, bold, italic, lines, paragraphs
from storage.records import Plan
from storage.renders import RenderState
from studio.sets import PageNow, SetNow
from studio.words import clip

CAPTIONS_LENGTH = 2400  # together. Prompts has them whole
REWORDS = 3  # buttons at once
_SKIPPED = {"pictures": N_("its own pictures"), "formulas": N_("formulas"), "other": N_("some embedded parts")}


def pages(now: SetNow, *, marks_what_to_paint: bool = False) -> str:
    marked = {each.number for each in now.to_paint if marks_what_to_paint}
    room = CAPTIONS_LENGTH
    shown: dict[int, str] = {}
    for done, each in enumerate(sorted(now.pages, key=lambda each: len(each.page.caption))):  # the short leave room
        shown[each.number] = clip(each.page.caption, room // (len(now.pages) - done))
        room -= len(shown[each.number])
    return lines(*(f"{number}. {'🖌 ' * (number in marked)}{shown[number]}" for number in sorted(shown)))


def warnings(plan: Plan) -> str:
    return lines(lacking_letters(plan.lacking), what_was_skipped(plan))


def lacking_letters(letters: str) -> str:
    warning = _("⚠️ No font here has these letters, so the PDF shows boxes for them: {letters}")
    return warning.format(letters=clip(" ".join(letters), 120)) if letters else ""


def what_was_skipped(plan: Plan) -> str:
    kinds = ", ".join(_(_SKIPPED[each]) for each in plan.manuscript.skipped) if plan.manuscript else ""
    return (
        _("⚠️ I could not take these from your document, so index.md lacks them: {kinds}").format(kinds=kinds)
        if kinds
        else ""
    )


def approve_buttons(now: SetNow) -> list[Button]:
    """Approve carries the count that it shows, so that it never buys more than it says."""
    count, draft_id = len(now.to_paint), now.draft.id
    label = ngettext("✅ Approve {count} picture", "✅ Approve {count} pictures", count).format(count=count)
    crop = [button(_("✂️ Crop"), Action.CROP_SET, draft_id)] if any(each.to_crop for each in now.pages) else []
    return [button(label, Action.APPROVE, draft_id, count), *crop]


def what_approve_buys(now: SetNow) -> str:
    waits = _("Until then the set stays as it is. To drop this change, say “undo”.")
    return lines(_what_it_paints(now), waits if now.editions and not now.is_in_force else None)


def _what_it_paints(now: SetNow) -> str | None:
    if any(each.to_crop for each in now.pages):
        return _("Crop cuts the pictures that you have, at no cost. Approve paints new ones.")
    if now.painted:
        return _("Approve paints only the pages with a 🖌. The rest keep their pictures.")
    return _("Approve paints every page anew.") if now.editions and not now.is_in_force else None


def count_painted(now: SetNow) -> str:
    return _("{done} of {count} pictures are painted.").format(done=len(now.painted), count=len(now.pages))


def closing(now: SetNow, pictures_left: str, admin_ids: Container[int]) -> Content:
    is_by_words = now.editions and now.editions[-1].id <= now.draft.id
    is_mended = is_by_words or len(now.editions) + len(now.undone) > 1
    text = paragraphs(
        lines(bold(now.plan.title), count_painted(now)),
        pages(now) if is_mended else None,
        clip(now.draft.say or "", SAY_LENGTH) if is_by_words else None,
        lines(_troubles(now, admin_ids), lacking_letters(now.plan.lacking)),
        italic(_("To change a caption, the order or a page, reply to this message.")) if now.painted else None,
        pictures_left,
    )
    return Content(text, closing_buttons(now))


def closed(set_id: int) -> Content:
    return Content(_("This set has changed since. These buttons give it as it is now."), keyboard(_always(set_id)))


def closing_buttons(now: SetNow) -> InlineKeyboardMarkup:
    set_id, count = now.plan.set_id, len(now.to_paint)
    retry = ngettext("🔁 Retry {count} picture", "🔁 Retry {count} pictures", count).format(count=count)
    rewords = [
        button(_("✍️ Reword {number}").format(number=each.number), Action.REWORD, each.refusal.id, set_id)
        for each in now.pages
        if each.refusal
    ]
    undo = [button(_("↩️ Undo"), Action.UNDO_SET, set_id, each.id) for each in now.editions[1:][-1:]]
    put_back = [button(_("↪️ Put back"), Action.PUT_BACK, set_id, each.id) for each in now.undone[:1]]
    return keyboard(
        rewords[:REWORDS],
        [button(retry, Action.REST, set_id, count)] if count else [],
        _always(set_id) if any(each.picture or each.is_on_its_way for each in now.pages) else [],
        undo + put_back,
    )


def _always(set_id: int) -> list[Button]:
    labels = {Action.REDO: _("🖌 Redo"), Action.PDF: _("📕 PDF"), Action.FILES: _("📦 Files")}
    return [button(label, action, set_id) for action, label in labels.items()]


def _troubles(now: SetNow, admin_ids: Container[int]) -> str:
    coming = [each for each in now.pages if each.is_on_its_way]
    missing = now.missing
    pictures = [(each, each.picture) for each in now.pages if each.picture]
    unmatched = [each for each, picture in pictures if picture.outcome.lacks_its_anchor]
    is_barred = any(picture.state == RenderState.UNDELIVERABLE for _each, picture in pictures)
    return lines(
        _naming(coming, ngettext("On its way: page {numbers}.", "On their way: pages {numbers}.", len(coming))),
        _naming(missing, ngettext("Not painted: page {numbers}.", "Not painted: pages {numbers}.", len(missing))),
        why_some_failed([each.tries[-1] for each in missing if each.tries], admin_ids),
        _("Undo brings back the set as it was before.") if missing and len(now.editions) > 1 else None,
        _naming(
            unmatched,
            ngettext(
                "⚠️ Page {numbers} was painted from its words alone, so it may not match.",
                "⚠️ Pages {numbers} were painted from their words alone, so they may not match.",
                len(unmatched),
            ),
        ),
        _("⚠️ I may not send photos here. Files and PDF have the pictures.") if is_barred else None,
    )


def _naming(named: Sequence[PageNow], sentence: str) -> str | None:
    return sentence.format(numbers=", ".join(str(each.number) for each in named)) if named else None
