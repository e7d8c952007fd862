"""/history."""

from handlers.context.visit import MessageVisit
from handlers.ui.catalogue import _


async def history(visit: MessageVisit) -> None:
    draft = await visit.draft_in_view()
    requests = await visit.store.drafts.history(draft.id)
    sections = {
        _("Requests"): "\n".join(f"{number}. {request}" for number, request in enumerate(requests, 1)),
        _("Intent"): (await visit.store.drafts.lineage(draft)).intent,
        _("Prompt"): draft.prompt,
    }
    await visit.say_at_length(
        "\n\n".join(f"▸ {title}\n{body}" for title, body in sections.items() if body), "history.txt"
    )
