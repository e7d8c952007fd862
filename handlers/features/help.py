"""/start and /help."""

from handlers.context.visit import MessageVisit, Visit
from handlers.ui.catalogue import _
from handlers.ui.text import bold, command, italic, lines, paragraphs


async def start(visit: MessageVisit) -> None:
    if visit.seat.is_private:
        talking = _("I write the prompt on a card. Then just talk to me:")
    else:
        talking = _("I write the prompt on a card. Anyone can reply to it to talk to me:")
    examples = _("“Add some reeds”, “make it vertical”, “what is gongbi?”, “I liked the first one better”.")
    promise = _("Talking uses none of your pictures. Nothing is painted until you approve it.")
    left = await visit.app.pictures_left(visit.seat)
    more = _("/help shows the rest: covers, sets and picture books.")
    await visit.say(paragraphs(how_to_begin(visit), lines(talking, italic(examples)), lines(promise, left), more))


async def guide(visit: MessageVisit) -> None:
    """It must fit one screen of a phone, and name every command that the menu lacks."""
    can, is_private = visit.studio.rules_in(visit.seat.chat_id).can, visit.seat.is_private
    retouching = _("Reply to a picture to retouch it.") if is_private else _("Press Refine to touch up a picture.")
    ways = lines(
        _("Say what to change, then Approve.") if is_private else _("Reply to a card, then Approve."),
        _("Sketches gives four to pick from."),
        retouching if can.edits else None,
        _("Send a photo to paint from it.") if can.references and is_private else None,
        _("A voice note works like text.") if visit.studio.speech_model and is_private else None,
    )
    commands = lines(
        _("/cover: ideas for an article"),
        _("/illustrate: a post or a book"),
        _("Words on a picture: /text /seal"),
        _("Drafts: /new /exact /approve /history"),
        _("Characters: /character /characters") if can.references else None,
        _("Templates: /template /templates /use"),
        _("Defaults: /style /ratio /language") + (" /model" if len(visit.studio.image_models) > 1 else ""),
        _("Yours: /gallery /usage /export /forget"),
        None if is_private else _("For admins: /limit /deny /allow"),
        _("Access: /invite /allow /deny /limit")
        if is_private and visit.seat.person_id in visit.app.admins.ids
        else None,
    )
    await visit.say(paragraphs(how_to_begin(visit), ways, lines(commands, _("Type / for the menu."))))


def how_to_begin(visit: Visit) -> str:
    example = _("A fisherman on a winter river, under a full moon")
    if visit.seat.is_private:
        return lines(_("Describe a picture, in any language. For example:"), bold(example))
    return lines(_("Ask for a picture like this:"), command(f"/draw@{visit.app.username} {example}"))


async def unknown_command(visit: MessageVisit) -> None:
    await visit.say(_("I do not know that command. See /help."))
