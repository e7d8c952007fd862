"""The buttons under a picture, a sheet of sketches and a failure."""

import re
from collections.abc import Sequence

from telegram import InlineKeyboardMarkup

from handlers.ui.buttons import Action, Button, button, keyboard
from handlers.ui.catalogue import _
from storage.records import Draft, Enlargement
from storage.renders import Render, Sketches
from studio.core import Rules
from studio.sets import is_refused

IN_THE_GALLERY = 1
SHARED_ID = re.compile(r"#([0-9]{12,18})")  # what Share puts in the box, after the bot's name


def picture_keyboard(
    render: Render, draft: Draft, rules: Rules, *, paging: Sequence[Button] | None = None
) -> InlineKeyboardMarkup:
    """`paging` is for the gallery, where it takes the place of a row."""
    refine, file = button(_("✏️ Refine"), Action.REFINE, render.draft_id), button(_("📎 File"), Action.FILE, render.id)
    again = button(
        _("Again, large") if isinstance(draft.subject, Enlargement) else _again_label(1), Action.AGAIN, render.id
    )
    if paging is not None:
        return keyboard([*paging, button(_("⋯ More"), Action.MORE, render.id, IN_THE_GALLERY)], [refine, file, again])
    fix = [button(_("🩹 Fix"), Action.FIX, render.id)] if render.delivery.missed and rules.can.edits else []
    move = [button(_("Move"), Action.MOVE, render.id)] if draft.request.lettering else []
    text, more = button(_("Text"), Action.TEXT, render.id), button(_("⋯ More"), Action.MORE, render.id)
    way_on = ways_on(render, draft)[0]
    if not fix and not move:
        return keyboard([refine, text, again], [file, way_on, more])
    # Only short labels fit four to a row on a phone. Again, which buys, never takes the place that Text had.
    if fix and move:
        return keyboard([refine, *fix, again], [text, *move, file, more])
    return keyboard([refine, way_on, again], [text, *move, *fix, file, more])


def ways_on(render: Render, draft: Draft) -> list[Button]:
    """To the next pictures. The first is in front, and any other under More."""
    illustrate = [button(_("📚 Illustrate"), Action.ILLUSTRATE_COVER, render.id)] if draft.request.article_id else []
    return [*illustrate, button(_("Next in series"), Action.SERIES, render.id)]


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


def failure_keyboard(render: Render, draft: Draft, sketches_count_as: int) -> InlineKeyboardMarkup:
    retry = button(_("🔁 Retry"), Action.AGAIN, render.id)
    if draft.request.page_id and is_refused(render):
        retry = button(_("✍️ Reword"), Action.REWORD, render.id)
    if isinstance(render.kind, Sketches):
        label = _("🔁 Retry (uses {count})").format(count=sketches_count_as)
        retry = button(label, Action.AGAIN, render.id, sketches_count_as)
    return keyboard([retry, button(_("✏️ Refine"), Action.REFINE, render.draft_id)])


def _again_label(counts_as: int) -> str:
    return _("Again (uses {count})").format(count=counts_as)
