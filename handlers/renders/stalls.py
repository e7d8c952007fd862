"""Notices renders that wait while nothing is being painted, as when no painter runs."""

import time
from collections.abc import Sequence

from handlers.context import admins
from handlers.context.app import App
from handlers.ui.catalogue import _
from storage.records import Delay, Render, RenderState

STALL_SECONDS = 60


class Stalls:
    def __init__(self, app: App) -> None:
        self._app = app
        self._unattended_since: dict[int, float] = {}  # by render

    async def watch(self, unsettled: Sequence[Render]) -> None:
        waiting, now = [render for render in unsettled if render.state == RenderState.APPROVED], time.monotonic()
        is_painting = any(map(_shows_a_painter, unsettled))
        since = {} if is_painting else {render.id: self._unattended_since.get(render.id, now) for render in waiting}
        self._unattended_since = since
        if is_painting:
            admins.note_mended(self._app, "painters")
        for render in waiting:
            if render.delay != Delay.NO_PAINTER and now - since.get(render.id, now) >= STALL_SECONDS:
                admins.note_trouble(self._app, "painters", _advice)
                await self._app.store.ledger.note_delay(render, Delay.NO_PAINTER)
            elif render.delay == Delay.NO_PAINTER and is_painting:
                await self._app.store.ledger.note_delay(render, Delay.OVER)


def _shows_a_painter(render: Render) -> bool:
    """A page that is painted stays untold for as long as the rest of its set waits."""
    is_latest_news = render.state == RenderState.SENT or not render.set_id
    return bool(render.sent_at and not render.link and not render.told and is_latest_news)


def _advice() -> str:
    return _("⚠️ A picture has waited a minute, and no painter has taken it. To start one, run: inkbot painter")
