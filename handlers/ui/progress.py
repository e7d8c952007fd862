"""The line on a card that says how its picture is coming on."""

import time
from collections.abc import Sequence

from handlers.ui.catalogue import _
from storage.records import PAINTED, UNDER_WAY, UNSENT, Delay, Kind, Render, RenderState


def status(renders: Sequence[Render], place_in_queue: int, pages: int = 0) -> str:
    """Where a draft's latest render stands."""
    latest = renders[-1]
    if pages and any(render.state in (RenderState.SENT, *PAINTED) for render in renders):
        done = len({render.draft_id for render in renders if render.state in PAINTED})
        if not any(render.state in UNDER_WAY for render in renders):
            in_part = _("{done} of {count} pictures are painted.").format(done=done, count=pages)
            return _("✓ Painted") if done == pages else in_part
        return _("🖌 Painting… {done} of {count} done · /cancel").format(done=done, count=pages)
    if latest.state in UNSENT:
        return _("⏳ Number {place} in the queue · /cancel").format(place=place_in_queue)
    if latest.state == RenderState.SENT:
        seconds = int(time.time() - (latest.sent_at or 0))
        return (_("🖌 Sketching…") if latest.kind == Kind.SKETCH else _("🖌 Painting…")) + (
            " " + _("{seconds} s").format(seconds=seconds) if seconds else ""
        )
    if any(render.state in PAINTED for render in renders):
        return _("✓ Painted")
    if all(render.state == RenderState.FAILED for render in renders):
        return _("No picture came, and it cost nothing. You can approve it again.")
    return _("No picture came; see below.")


def delay(render: Render) -> str | None:
    if (render.state, render.delay) == (RenderState.APPROVED, Delay.NO_PAINTER):
        return _("⏳ Still waiting: nothing is being painted just now. The bot's admin has been told. /cancel")
    if (render.state, render.delay) == (RenderState.SENT, Delay.LINK):
        return _("⏳ The picture is painted, but its link does not answer yet. I will keep trying for an hour.")
    return None
