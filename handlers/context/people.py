"""People and groups that are spoken of, or written to, when they are not the ones speaking."""

from handlers.context.app import App
from handlers.ui import language
from handlers.ui.catalogue import _
from storage.records import Seat

ID_PATTERN = r"-?[1-9][0-9]{0,17}"  # of a person or a group, as an admin types it


def called(app: App, person_or_group: int) -> str:
    """By name where it is known, and always with the id that /limit and /deny take."""
    known = (app.store.access.names.get(each) for each in app.store.chats.ids_of(person_or_group))
    if name := next(filter(None, known), None):
        return f"{name} ({person_or_group})"
    return (_("Group {id}") if person_or_group < 0 else _("Person {id}")).format(id=person_or_group)


async def language_of(app: App, chat_id: int) -> str:
    """For a message to a chat that is not the one speaking."""
    remembered = (await app.store.seats.standing(Seat(chat_id, 0, chat_id))).language
    return language.of_chat(app.store.chats[chat_id], remembered)


async def note_language(app: App, chat_id: int, spoken: str, *, is_there: bool = True) -> None:
    """For `language_of`. A request would leave its language behind anyway, but an admin or a stranger may make none."""
    seat = Seat(chat_id, 0, chat_id)
    known = (await app.store.seats.standing(seat)).language
    if not known or (is_there and known != spoken):
        await app.store.seats.remember_language(seat, spoken)
