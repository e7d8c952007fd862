"""/start and /help."""

from handlers.context.visit import MessageVisit
from handlers.ui.catalogue import _
from handlers.ui.text import bold, italic, lines, paragraphs


async def start(visit: MessageVisit) -> None:
    await visit.say(paragraphs(_introduction(visit), _("/help shows what else I can do.")))


def _introduction(visit: MessageVisit) -> str:
    example = _("A fisherman on a winter river, under a full moon")
    if visit.seat.is_private:
        opening = lines(_("Describe a picture, in any language. For example:"), bold(example))
        talking = _("I write the prompt on a card. Then just talk to me:")
    else:
        opening = lines(_("Ask for a picture like this:"), f"/draw@{visit.app.username} {example}")
        talking = _("I write the prompt on a card. Anyone can reply to it to talk to me:")
    examples = _("“Add some reeds”, “make it vertical”, “what is gongbi?”, “I liked the first one better”.")
    return paragraphs(opening, lines(talking, italic(examples)), _("Nothing is painted until you press Approve."))


async def guide(visit: MessageVisit) -> None:
    can = visit.app.rules.can
    if visit.seat.is_private:
        retouching = _("To retouch a picture, reply to it: “make the moon red”.")
    else:
        retouching = _("To retouch a picture, press Retouch under it.")
    more = lines(
        _("To choose among four tries, press Sketches on a card."),
        retouching if can.edits else None,
        _("For a cover or a set of pictures, send an article, a link or a document.")
        if visit.seat.is_private
        else None,
        _("A photo with a caption is a reference.") if can.references else None,
        _("A voice note works like text.") if visit.app.speech_model else None,
    )
    commands = lines(
        _(
            "Shortcuts: /new starts afresh, /draw as a reply illustrates a message, "
            "/cover finds cover ideas, /illustrate makes a set or a book, and /exact takes your words as the prompt."
        ),
        _("Defaults: /style /ratio /language"),
        _("Characters: /character /characters"),
        _("Sharing: type @{username} in any chat").format(username=visit.app.username),
        _("Templates: /template /templates /use"),
        _("This draft: /approve /history /cancel"),
        _("Your data: /gallery /usage /export /forget"),
        _("Letting people in: /invite /limit /allow /deny") if visit.seat.person_id in visit.app.admins else None,
    )
    await visit.say(paragraphs(_introduction(visit), more, commands))


async def unknown_command(visit: MessageVisit) -> None:
    await visit.say(_("I do not know that command. See /help."))
