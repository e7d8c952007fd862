"""/cancel."""

from handlers.context.answers import Answers
from handlers.context.visit import MessageVisit
from handlers.conversation import turns
from handlers.renders.queue import RenderQueue
from handlers.ui.catalogue import _
from storage.records import RenderState


async def cancel(visit: MessageVisit) -> None:
    withdrawn = await visit.store.ledger.cancel(visit.seat, before=visit.id)
    visit.app.state(RenderQueue).bell.set()
    was_asked = await visit.store.seats.drop_questions(visit.seat)
    was_writing = await turns.cancel(visit)
    was_answering = visit.app.state(Answers).drop_backlog(visit.seat)
    unsettled, report = await visit.store.ledger.unsettled(), []
    begun = {render.purchase_id for render in unsettled if render.state != RenderState.CANCELLED}
    if goes_on := any(render.purchase_id in begun for render in withdrawn):
        report.append(_("The pictures that had not been begun are withdrawn, and cost nothing. The rest will come."))
    elif withdrawn:
        report.append(_("The picture is withdrawn, and cost nothing. You can approve it again."))
    elif was_asked or was_writing or was_answering:
        report.append(_("Cancelled."))
    if not goes_on and any(render.seat == visit.seat and render.state == RenderState.SENT for render in unsettled):
        report.append(_("A picture that is already being painted cannot be called back."))
    if withdrawn or was_asked or was_writing or not visit.is_past_the_cap:
        await visit.say("\n".join(report) or _("There is nothing to cancel."))
