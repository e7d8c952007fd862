"""A chat's look: a picture whose manner new ideas take, in place of a style."""

from prompts.styles import DEFAULT_STYLE, NO_STYLE
from providers.image_apis.base import Abilities
from storage.chats import Chat
from storage.records import Draft, Plan, Prompt, Request
from studio.core import Rules


def defaults_of(chat: Chat, rules: Rules) -> Request:
    """A model that only repaints its reference is not given the look, and so keeps the style."""
    style = NO_STYLE if chat.look_id and rules.can.edits else chat.style or DEFAULT_STYLE
    return Request(style=style, look_id=chat.look_id, model=rules.name)


def wanted_by(request: Request) -> int | None:
    """Any style that is chosen for the idea takes its place."""
    return request.look_id if request.style == NO_STYLE else None


def to_send(draft: Draft, can: Abilities) -> int | None:
    """For a picture with no anchor, which would show the manner too."""
    has_room = can.edits and len(draft.references) < can.references
    return wanted_by(draft.request) if has_room and isinstance(draft.subject, Prompt | Plan) else None
