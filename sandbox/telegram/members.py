"""A person as chats and messages know them."""

from dataclasses import dataclass

from sandbox.loopback import Json


@dataclass(eq=False)
class Member:
    id: int
    user: Json


def membership(user: Json, status: str) -> Json:
    """A ChatMember, with the fields that its status requires."""
    member: Json = {"user": user, "status": status}
    if status == "kicked":
        member["until_date"] = 0
    if status == "administrator":
        rights = ["be_edited", "manage_chat", "delete_messages", "manage_video_chats", "restrict_members"]
        rights += ["promote_members", "change_info", "invite_users", "post_stories", "edit_stories", "delete_stories"]
        member |= {"is_anonymous": False} | {f"can_{right}": True for right in rights}
    return member
