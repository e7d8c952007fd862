"""The buttons under a picture, a sheet of sketches, a set and a failure."""

import re
from collections.abc import Sequence

from telegram import InlineKeyboardMarkup

from handlers.ui.buttons import Action, Button, button, keyboard
from handlers.ui.catalogue import _, ngettext
from storage.renders import Large, Render, Sketches

IN_THE_GALLERY = 1
SHARED_ID = re.compile(r"#([0-9]{12,18})")  # what Share puts in the box, after the bot's name


def picture_keyboard(
    render: Render, *extra_row: Button, can_edit: bool = True, is_in_the_gallery: bool = False
) -> InlineKeyboardMarkup:
    can_fix = render.delivery.missed and can_edit and not is_in_the_gallery
    fix = [button(_("🩹 Fix"), Action.FIX, render.id)] if can_fix else []
    retouch = [button(_("🖌 Retouch"), Action.RETOUCH, render.id)] if can_edit else []
    again = _("🔁 Again, large") if isinstance(render.kind, Large) else _again_label(1)
    refine = button(_("✏️ Refine"), Action.REFINE, render.draft_id)
    free = [refine, *retouch, button(_("📎 File"), Action.FILE, render.id)]
    onward = [button(again, Action.AGAIN, render.id), button(_("Next in series"), Action.SERIES, render.id)]
    rest = [*extra_row, *fix, button(_("⋯ More"), Action.MORE, render.id, IN_THE_GALLERY if is_in_the_gallery else "")]
    return keyboard(rest, free, onward) if extra_row else keyboard(free, onward, rest)


def back_to_the_front(render: Render, *, is_in_the_gallery: bool) -> Button:
    """It names the draft too, so that a reply to the picture is still understood."""
    return button(_("‹ Back"), Action.GALLERY_FRONT if is_in_the_gallery else Action.FRONT, render.id, render.draft_id)


def sheet_keyboard(
    first: Render, picture_ids: Sequence[int], again_counts_as: int, *, is_rough: bool
) -> InlineKeyboardMarkup:
    """`first` is the purchase's first render, and a sketch is named by how far its id lies past that one's."""
    label, action = (_("Paint {number}"), Action.FINISH) if is_rough else (_("Take {number}"), Action.TAKE)
    picks = [button(label.format(number=n), action, first.id, each - first.id) for n, each in enumerate(picture_ids, 1)]
    again = button(_again_label(again_counts_as), Action.AGAIN, first.id, again_counts_as)
    if first.seat.is_private:
        beside = [button(_("✏️ Refine"), Action.REFINE, first.draft_id)]
    else:  # where Refine would make each member's comment on the sheet a request
        beside = [button(_("🗳 Vote"), Action.VOTE, first.id)] if len(picks) > 1 else []
    return keyboard(picks[:2], picks[2:], [again, *beside])


def set_keyboard(plan_id: int, painted: int, missing: int) -> InlineKeyboardMarkup:
    retry = ngettext("🔁 Retry {count} picture", "🔁 Retry {count} pictures", missing).format(count=missing)
    labels = {Action.REDO: _("🖌 Redo"), Action.PDF: _("📕 PDF"), Action.FILES: _("📦 Files")}
    return keyboard(
        [button(retry, Action.REST, plan_id, missing)] if missing else [],
        [button(label, action, plan_id) for action, label in labels.items()] if painted else [],
    )


def failure_keyboard(render: Render, sketches_count_as: int) -> InlineKeyboardMarkup:
    retry = button(_("🔁 Retry"), Action.AGAIN, render.id)
    if isinstance(render.kind, Sketches):
        label = _("🔁 Retry (uses {count})").format(count=sketches_count_as)
        retry = button(label, Action.AGAIN, render.id, sketches_count_as)
    return keyboard([retry, button(_("✏️ Refine"), Action.REFINE, render.draft_id)])


def _again_label(counts_as: int) -> str:
    return _("🔁 Again (uses {count})").format(count=counts_as)
