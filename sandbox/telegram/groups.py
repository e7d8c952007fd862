"""Groups: members, forum topics, privacy mode, and the upgrade to a supergroup."""

from __future__ import annotations

from sandbox.loopback import Json
from sandbox.telegram.chats import Chat
from sandbox.telegram.members import Member
from sandbox.telegram.messages import Message, Topic, Version
from sandbox.telegram.network import Network
from sandbox.telegram.refusals import Refusal

ANONYMOUS_ADMIN = {"id": 1087968824, "is_bot": True, "first_name": "Group", "username": "GroupAnonymousBot"}
_SERVICE_FIELDS = {"new_chat_members", "forum_topic_created", "migrate_to_chat_id", "migrate_from_chat_id"}


class Group(Chat):
    def __init__(self, telegram: Network[Chat], chat_id: int, title: str, *, forum: bool, basic: bool) -> None:
        super().__init__(telegram, chat_id, title)
        self.type = "group" if basic else "supergroup"
        self.forum = forum
        self.statuses: dict[int, str] = {}
        self.bot_posted_last = False  # of all the bots here; only then do bare commands reach it

    def add(self, person: Member, *, admin: bool = False) -> None:
        self.statuses[person.id] = "administrator" if admin else "member"

    def topic(self, name: str) -> Topic:
        assert self.forum, "Only a forum has topics"
        created = {"forum_topic_created": {"name": name, "icon_color": 0x6FB9F0}}
        message = Message(self, ANONYMOUS_ADMIN, [Version()], extra=created | {"sender_chat": self.as_json()})
        message.topic = topic = Topic(message)
        self.post(message)
        self.topics[topic.id] = topic
        return topic

    def add_bot(self, by: Member) -> None:
        self.barred = None
        self.telegram.announce_membership(self, by, "left", "member")
        self._announce(by, new_chat_members=[self.telegram.bot])

    def kick_bot(self, by: Member) -> None:
        self.barred = Refusal(f"bot was kicked from the {self.type} chat", 403)
        self.telegram.announce_membership(self, by, "member", "kicked")

    def upgrade(self, new_id: int, by: Member) -> Group:
        """The supergroup that takes this group's place. Its message ids start afresh."""
        supergroup = Group(self.telegram, new_id, self.title, forum=False, basic=False)
        supergroup.statuses = self.statuses
        self._announce(by, migrate_to_chat_id=new_id)
        supergroup._announce(by, migrate_from_chat_id=self.id)
        self.barred = Refusal("group chat was upgraded to a supergroup chat", migrate_to_chat_id=new_id)
        return supergroup

    def post(self, message: Message) -> Message:
        if message.is_from_bot:
            self.bot_posted_last = True
        self.statuses.setdefault(message.sender["id"], "member")
        return super().post(message)

    def reaches_bot(self, message: Message) -> bool:
        if self.barred:
            return False
        if not self.telegram.privacy_mode or _SERVICE_FIELDS & message.extra.keys():
            return True
        if message.reply_to and message.reply_to.is_from_bot:
            return True
        commands = message.now.marked("bot_command")
        if not commands or not message.text.startswith(commands[0]):
            return False
        addressee = commands[0].partition("@")[2]
        usernames = map(str.lower, [self.telegram.bot["username"], *self.telegram.further_usernames])
        return addressee.lower() in usernames if addressee else self.bot_posted_last

    def status_of(self, user_id: int) -> str:
        return self.statuses.get(user_id, "left")

    def as_json(self) -> Json:
        chat = {"id": self.id, "type": self.type, "title": self.title}
        return chat | {"is_forum": True} if self.forum else chat

    def _announce(self, by: Member, **service_fields: object) -> None:
        self.post(Message(self, by.user, [Version()], extra=service_fields))
