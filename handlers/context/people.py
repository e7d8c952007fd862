"""People and groups that are spoken of, or written to, when they are not the ones speaking."""

from handlers.ui.catalogue import _
from storage.records import Seat
from storage.store import Store
from studio.language import ENGLISH

ID_PATTERN = r"-?[1-9][0-9]{0,17}"  # of a person or a group, as an admin types it


def called(store: Store, person_or_group: int) -> str:
    """By name where it is known, and always with the id that /limit and /deny take."""
    known = (store.access.names.get(each) for each in store.chats.ids_of(person_or_group))
    if name := next(filter(None, known), None):
        return f"{name} ({person_or_group})"
    return (_("Group {id}") if person_or_group < 0 else _("Person {id}")).format(id=person_or_group)


async def language_of(store: Store, chat_id: int) -> str:
    """For a message to a chat that is not the one speaking."""
    remembered = (await store.seats.get(Seat(chat_id, 0, chat_id))).language
    return store.chats.language_in(chat_id, remembered or ENGLISH)


async def note_language(store: Store, chat_id: int, spoken: str, *, is_there: bool = True) -> None:
    """For `language_of`. A request would leave its language behind anyway, but an admin or a stranger may make none."""
    seat = Seat(chat_id, 0, chat_id)
    known = (await store.seats.get(seat)).language
    if not known or (is_there and known != spoken):
        await store.seats.remember_language(seat, spoken)
