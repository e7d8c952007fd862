"""The schema. A change here needs a migration.

An id is that of the inbox entry whose update made the row. So a replayed update finds its own work done, and an
id is never used twice, even after rows are erased or copied to another database. The renders and pictures of a
purchase count on from its id.
"""

from typing import Any

import sqlalchemy as sa
from pydantic import TypeAdapter
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, Integer, LargeBinary, Table
from sqlalchemy.engine import Dialect

from storage.records import DEFAULT_MODEL, Lettering, Manuscript, Opening, Subject

metadata = sa.MetaData()


class Words(sa.TypeDecorator[str]):
    """Text, less what a database refuses: NUL and halves of surrogate pairs."""

    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.encode(errors="replace").decode().replace("\0", "")


class Money(sa.TypeDecorator[float]):
    """Dollars, kept as billionths so that sums are exact."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: float | None, dialect: Dialect) -> int | None:
        return None if value is None else round(value * 10**9)

    def process_result_value(self, value: int | None, dialect: Dialect) -> float | None:
        return None if value is None else int(value) / 10**9


class Typed(sa.TypeDecorator[Any]):
    """JSON that is handed out as a value of this type."""

    impl = JSON
    cache_ok = True

    def __init__(self, kind: Any) -> None:
        super().__init__(none_as_null=True)
        self.kind, self._adapter = kind, TypeAdapter(kind)

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        return None if value is None else self._adapter.dump_python(value)

    def process_result_value(self, value: Any, dialect: Dialect) -> Any:
        return None if value is None else self._adapter.validate_python(value)


def _id() -> Column[int]:
    return Column("id", BigInteger, primary_key=True, autoincrement=False)


def _number(name: str, *, key: bool = False, index: bool = False) -> Column[int]:
    return Column(name, BigInteger, primary_key=key, index=index, nullable=False, autoincrement=False)


def _seat(*, key: bool = False) -> list[Column[int]]:
    return [_number(name, key=key) for name in ("chat_id", "topic_id", "person_id")]


inbox = Table(
    "inbox",
    metadata,
    _id(),
    Column("update_id", BigInteger, nullable=False, unique=True),
    Column("chat_id", BigInteger),
    Column("state", Words, nullable=False, index=True),
    Column("payload", Words),
)
facts = Table("facts", metadata, Column("name", Words, primary_key=True), Column("value", Words, nullable=False))
access = Table("access", metadata, _id(), Column("allowed", Boolean, nullable=False))
limits = Table("limits", metadata, _id(), Column("pictures", Integer, nullable=False))
names = Table("names", metadata, _id(), Column("name", Words, nullable=False))
invitations = Table(
    "invitations",
    metadata,
    _id(),
    Column("code", Words, nullable=False, unique=True),
    _number("admin_id"),
    Column("pictures", Integer),
)
members = Table("members", metadata, _number("chat_id", key=True), _number("person_id", key=True))
group_rules = Table(
    "group_rules",
    metadata,
    _number("chat_id", key=True),
    _number("person_id", key=True),
    Column("pictures", Integer),
    Column("is_shut_out", Boolean, nullable=False),
)
# A chat's rows with lower ids are hidden, and are being deleted.
erasures = Table("erasures", metadata, _number("chat_id", key=True), _number("up_to"))
# Each process's last commit on PostgreSQL.
receipts = Table("receipts", metadata, Column("writer", Words, primary_key=True), _number("number"))
chats = Table(
    "chats",
    metadata,
    _number("chat_id", key=True),
    Column("style", Words),
    Column("ratio", Words),
    Column("language", Words),
    Column("former_id", BigInteger),
    Column("look_id", BigInteger),
    Column("model", Words),
)
usage = Table(
    "usage",
    metadata,
    Column("day", Words, primary_key=True),
    _number("person_id", key=True),
    _number("chat_id", key=True),
    _number("pictures"),
    _number("requests"),
    Column("refusals", BigInteger, nullable=False, server_default="0"),  # of pictures, which the host billed
)
charges = Table(
    "charges",
    metadata,
    Column("id", Words, primary_key=True),
    Column("day", Words, nullable=False),
    _number("person_id"),
    _number("chat_id"),
    *(Column(name, Words, nullable=False) for name in ("service", "purpose", "model")),
    _number("tokens"),
    Column("dollars", Money),
    sa.Index("ix_charges_day", "day", "dollars"),
)
seats = Table(
    "seats",
    metadata,
    *_seat(key=True),
    Column("draft_id", BigInteger),
    Column("turn_id", BigInteger),  # the turn that more words would join
    Column("asked", Typed(Opening)),  # the opening of a question that awaits its answer
    Column("language", Words),
    Column("active_at", Double, nullable=False),
)
questions = Table(
    "questions", metadata, _number("message_id", key=True), *_seat(key=True), Column("opening", Typed(Opening))
)
turns = Table(
    "turns",
    metadata,
    _id(),
    *_seat(),
    Column("opening", Typed(Opening), nullable=False),
    Column("once", Words, unique=True),
    Column("name", Words, nullable=False),
    Column("language", Words, nullable=False),
    Column("reply_to", BigInteger),
    Column("message_id", BigInteger),
    Column("state", Words, nullable=False, index=True),
    Column("revision", Integer, nullable=False),
    Column("outcome", JSON(none_as_null=True)),
    Column("may_talk", Boolean, nullable=False, server_default=sa.false()),
    Column("failed_parts", Integer, nullable=False, server_default="0"),
    Column("is_joinable", Boolean, nullable=False, server_default=sa.false()),
    Column("stood_on", BigInteger),
    Column("idea_id", BigInteger, index=True),
    sa.Index("ix_turns_chat", "chat_id"),
)
parts = Table(
    "parts",
    metadata,
    _id(),
    Column("turn_id", sa.ForeignKey("turns.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("text", Words, nullable=False),
    Column("attachment", Words),
    Column("source", Words),
    Column("content", Words),
    Column("file_name", Words),
    Column("album", Words),
    Column("link", Words),
    Column("message_id", BigInteger),
    Column("manuscript", Typed(Manuscript)),
)
drafts = Table(
    "drafts",
    metadata,
    _id(),
    *_seat(),
    _number("turn_id", index=True),
    Column("parent_id", BigInteger),
    _number("root_id"),
    Column("left_id", BigInteger),
    Column("picture_id", BigInteger),
    Column("depth", Integer, nullable=False),
    Column("subject", Typed(Subject), nullable=False, server_default='{"kind": "prompt"}'),
    Column("prompt", Words, nullable=False),
    Column("language", Words, nullable=False),
    Column("translation", Words),
    Column("intent", Words),
    Column("say", Words),
    Column("offers", Typed(tuple[str, ...]), nullable=False, server_default="[]"),
    # Its request.
    Column("text", Words, nullable=False),
    Column("heard", Words),
    Column("exchange", Words),
    Column("wishes", Typed(tuple[str, ...]), nullable=False, server_default="[]"),
    Column("photos", Typed(tuple[int, ...]), nullable=False),
    Column("characters", Typed(tuple[str, ...]), nullable=False, server_default="[]"),
    Column("portraits", Typed(tuple[int, ...]), nullable=False, server_default="[]"),
    Column("style", Words, nullable=False),
    Column("ratio", Words, nullable=False),
    Column("anchor_id", BigInteger),
    Column("article_id", BigInteger),
    Column("page_id", BigInteger, index=True),
    Column("look_id", BigInteger),
    Column("lettering", Typed(Lettering)),
    Column("model", Words, nullable=False, server_default=DEFAULT_MODEL),
    sa.Index("ix_drafts_chat", "chat_id", "id"),
)
editions = Table(
    "editions",
    metadata,
    _id(),
    _number("set_id", index=True),
    Column("number", Integer, nullable=False),
    Column("plan_id", sa.ForeignKey("drafts.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("ratio", Words, nullable=False),
    Column("pictures", Typed(dict[int, int]), nullable=False),
    Column("undone_by", BigInteger),
)
# The painted drafts, each with its words as search compares them.
searchable = Table(
    "searchable",
    metadata,
    Column("id", sa.ForeignKey("drafts.id", ondelete="CASCADE"), primary_key=True),
    Column("due", Integer, nullable=False, index=True),  # the changes that are not yet indexed
    Column("words", Words, nullable=False, server_default=""),
)
# Which of those drafts have a term. It is bytes, which both databases keep in the same order.
terms = Table(
    "terms",
    metadata,
    _number("chat_id", key=True),
    Column("term", LargeBinary, primary_key=True),
    _number("id", key=True),
    sqlite_with_rowid=False,
)
cards = Table(
    "cards",
    metadata,
    _number("chat_id", key=True),
    _number("message_id", key=True),
    Column("draft_id", sa.ForeignKey("drafts.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("face", Words, nullable=False),
    Column("page", Integer, nullable=False),
)
purchases = Table(
    "purchases",
    metadata,
    _id(),
    *_seat(),
    Column("draft_id", sa.ForeignKey("drafts.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("once", Words, unique=True),
    Column("counts_as", Integer, nullable=False),
    sa.Index("ix_purchases_chat", "chat_id"),
)
renders = Table(
    "renders",
    metadata,
    _id(),
    *_seat(),
    Column("draft_id", sa.ForeignKey("drafts.id", ondelete="CASCADE"), nullable=False, index=True),
    _number("follows"),
    Column("reply_to", BigInteger),
    Column("day", Words, nullable=False),
    _number("round"),
    Column("state", Words, nullable=False),
    Column("sent_at", Double),
    Column("cause", Words),
    Column("detail", Words),
    Column("revised_prompt", Words),
    Column("file_id", Words),
    Column("told", Boolean, nullable=False),
    Column("settled", Boolean, nullable=False, index=True),
    Column(
        "purchase_id",
        sa.ForeignKey("purchases.id", ondelete="CASCADE", name="fk_renders_purchase"),
        nullable=False,
        index=True,
    ),
    Column("picture_count", Integer, nullable=False, server_default="1"),
    Column("buyer", Words),
    Column("link", JSON(none_as_null=True)),
    Column("delay", Words),
    Column("told_after", BigInteger),
    Column("price", JSON(none_as_null=True)),
    Column("kind", Words, nullable=False, server_default="picture"),
    Column("model", Words, nullable=False, server_default=""),
    Column("source_id", BigInteger),
    Column("quality", Words),
    Column("missed", JSON(none_as_null=True)),
    Column("to_check", BigInteger, index=True),
    Column("set_id", BigInteger, index=True),
    Column("anchor_id", BigInteger),
    Column("message_id", BigInteger),
    Column("billed", Words),
    Column("lacks_its_anchor", Boolean, nullable=False, server_default=sa.false()),
    Column("is_replaced", Boolean, nullable=False, server_default=sa.false()),
    Column("queue", Words, nullable=False, server_default=DEFAULT_MODEL),
    Column("job_id", Words),
    Column("post", Words),
    sa.Index("ix_renders_queue", "queue", "round"),
    sa.Index("ix_renders_chat", "chat_id", "id"),
)
pictures = Table(
    "pictures",
    metadata,
    _id(),
    _number("chat_id", index=True),
    Column("edit_state", Words),
    Column("data", LargeBinary, nullable=False),
)
# What the host sent, of a picture that was cut to shape.
uncut = Table(
    "uncut",
    metadata,
    Column("id", sa.ForeignKey("pictures.id", ondelete="CASCADE"), primary_key=True),
    _number("chat_id", index=True),
    Column("edit_state", Words),
    Column("data", LargeBinary, nullable=False),
)
answers = Table(
    "answers",
    metadata,
    _id(),
    *_seat(),
    Column("reply_to", BigInteger),
    Column("html", Words, nullable=False),
    Column("keyboard", JSON(none_as_null=True)),
)
templates = Table(
    "templates",
    metadata,
    _id(),
    _number("chat_id", index=True),
    _number("person_id"),
    Column("name", Words, nullable=False),
    Column("text", Words, nullable=False),
)
seals = Table(
    "seals",
    metadata,
    _number("chat_id", key=True),
    _number("person_id", key=True),
    Column("text", Words, nullable=False),
)
characters = Table(
    "characters",
    metadata,
    _id(),
    _number("chat_id", index=True),
    _number("person_id"),
    Column("name", Words, nullable=False),
    _number("picture_id"),
)
