"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "access",
        sa.Column("id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("allowed", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "chats",
        sa.Column("chat_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("style", sa.Text()),
        sa.Column("ratio", sa.Text()),
        sa.Column("language", sa.Text()),
        sa.Column("former_id", sa.BigInteger()),
        sa.PrimaryKeyConstraint("chat_id"),
    )
    op.create_table(
        "drafts",
        sa.Column("id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("chat_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("topic_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("person_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("turn_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("parent_id", sa.BigInteger()),
        sa.Column("root_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("depth", sa.Integer(), nullable=False),
        sa.Column("request", sa.Text(), nullable=False),
        sa.Column("heard", sa.Text()),
        sa.Column("intent", sa.Text()),
        sa.Column("prompt", sa.Text(), nullable=False),
        sa.Column("translation", sa.Text()),
        sa.Column("style", sa.Text(), nullable=False),
        sa.Column("ratio", sa.Text(), nullable=False),
        sa.Column("language", sa.Text(), nullable=False),
        sa.Column("exact", sa.Boolean(), nullable=False),
        sa.Column("picture_ids", sa.JSON(), nullable=False),
        sa.Column("retouches", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_drafts_chat", "drafts", ["chat_id", "id"])
    op.create_index("ix_drafts_turn_id", "drafts", ["turn_id"])
    op.create_table(
        "facts",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "inbox",
        sa.Column("id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("update_id", sa.BigInteger(), nullable=False),
        sa.Column("chat_id", sa.BigInteger()),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("payload", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("update_id"),
    )
    op.create_index("ix_inbox_state", "inbox", ["state"])
    op.create_table(
        "pictures",
        sa.Column("id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("chat_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("edit_state", sa.Text()),
        sa.Column("data", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_pictures_chat_id", "pictures", ["chat_id"])
    op.create_table(
        "questions",
        sa.Column("message_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("chat_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("topic_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("person_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("opening", sa.JSON()),
        sa.PrimaryKeyConstraint("message_id", "chat_id", "topic_id", "person_id"),
    )
    op.create_table(
        "seats",
        sa.Column("chat_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("topic_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("person_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("draft_id", sa.BigInteger()),
        sa.Column("turn_id", sa.BigInteger()),
        sa.Column("asked", sa.JSON()),
        sa.Column("language", sa.Text()),
        sa.Column("active_at", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("chat_id", "topic_id", "person_id"),
    )
    op.create_table(
        "templates",
        sa.Column("id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("chat_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("person_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_templates_chat_id", "templates", ["chat_id"])
    op.create_table(
        "turns",
        sa.Column("id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("chat_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("topic_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("person_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("opening", sa.JSON(), nullable=False),
        sa.Column("once", sa.Text()),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("language", sa.Text(), nullable=False),
        sa.Column("reply_to", sa.BigInteger()),
        sa.Column("message_id", sa.BigInteger()),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("outcome", sa.JSON()),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("once"),
    )
    op.create_index("ix_turns_chat", "turns", ["chat_id"])
    op.create_index("ix_turns_state", "turns", ["state"])
    op.create_table(
        "usage",
        sa.Column("day", sa.Text(), nullable=False),
        sa.Column("person_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("chat_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("pictures", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("requests", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("chat_tokens", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("image_tokens", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.PrimaryKeyConstraint("day", "person_id", "chat_id"),
    )
    op.create_table(
        "cards",
        sa.Column("chat_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("message_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("draft_id", sa.BigInteger(), nullable=False),
        sa.Column("face", sa.Text(), nullable=False),
        sa.Column("page", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["draft_id"], ["drafts.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("chat_id", "message_id"),
    )
    op.create_index("ix_cards_draft_id", "cards", ["draft_id"])
    op.create_table(
        "parts",
        sa.Column("id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("turn_id", sa.BigInteger(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("attachment", sa.Text()),
        sa.Column("source", sa.Text()),
        sa.Column("content", sa.Text()),
        sa.ForeignKeyConstraint(["turn_id"], ["turns.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_parts_turn_id", "parts", ["turn_id"])
    op.create_table(
        "renders",
        sa.Column("id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("chat_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("topic_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("person_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("draft_id", sa.BigInteger(), nullable=False),
        sa.Column("follows", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("reply_to", sa.BigInteger()),
        sa.Column("day", sa.Text(), nullable=False),
        sa.Column("round", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("sent_at", sa.Double()),
        sa.Column("cause", sa.Text()),
        sa.Column("detail", sa.Text()),
        sa.Column("revised_prompt", sa.Text()),
        sa.Column("file_id", sa.Text()),
        sa.Column("told", sa.Boolean(), nullable=False),
        sa.Column("settled", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["draft_id"], ["drafts.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_renders_chat", "renders", ["chat_id", "id"])
    op.create_index("ix_renders_draft_id", "renders", ["draft_id"])
    op.create_index("ix_renders_round", "renders", ["round"])
    op.create_index("ix_renders_settled", "renders", ["settled"])
    op.create_index(
        "uq_renders_once",
        "renders",
        ["draft_id", "follows"],
        unique=True,
        sqlite_where=sa.text("state != 'cancelled'"),
        postgresql_where=sa.text("state != 'cancelled'"),
    )
