"""A Bot API server as strict as the real one, and the people who use it."""

from sandbox.telegram.chats import Chat
from sandbox.telegram.groups import Group
from sandbox.telegram.messages import Message, Topic
from sandbox.telegram.people import Person
from sandbox.telegram.service import Telegram

__all__ = ["Chat", "Group", "Message", "Person", "Telegram", "Topic"]
