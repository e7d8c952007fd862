"""/start and /help."""

from handlers.context.visit import MessageVisit
from handlers.ui.catalogue import _
from handlers.ui.text import bold, lines, paragraphs


async def start(visit: MessageVisit) -> None:
    await visit.say(paragraphs(_introduction(visit), _("/new starts another picture. /help shows the rest.")))


def _introduction(visit: MessageVisit) -> str:
    example = _("A fisherman on a winter river, under a full moon")
    if visit.seat.is_private:
        opening = lines(_("Describe a picture, in any language. For example:"), bold(example))
        refining = _("I write the prompt. Tell me what to change. Nothing is painted until you press Approve.")
    else:
        opening = lines(_("Ask for a picture like this:"), f"/draw@{visit.app.username} {example}")
        refining = _("I write the prompt. Anyone can reply to its card to change it. Approve paints it.")
    return paragraphs(opening, refining)


async def guide(visit: MessageVisit) -> None:
    more = lines(
        _("/new starts afresh. /draw, as a reply to a message, illustrates it."),
        _("/cover finds three cover ideas for an article."),
        _("/exact paints your words as they are."),
        _("A photo with a caption is a reference. A voice note works like text."),
    )
    commands = lines(
        _("Defaults: /style /ratio /language"),
        _("Templates: /template /templates /use"),
        _("This draft: /approve /history /cancel"),
        _("Your data: /gallery /usage /export /forget"),
    )
    await visit.say(paragraphs(_introduction(visit), more, commands))


async def unknown_command(visit: MessageVisit) -> None:
    await visit.say(_("I do not know that command. See /help."))
