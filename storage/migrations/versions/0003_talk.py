"""Turns that answer in words, and drafts that keep what was said. It only adds columns, so no table is copied."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("renders", sa.Column("buyer", sa.Text()))
    op.add_column("turns", sa.Column("may_talk", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("turns", sa.Column("failed_parts", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("turns", sa.Column("is_joinable", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("turns", sa.Column("stood_on", sa.BigInteger()))
    op.add_column("turns", sa.Column("idea_id", sa.BigInteger()))
    op.create_index("ix_turns_idea_id", "turns", ["idea_id"])
    for name in ("file_name", "album", "link"):
        op.add_column("parts", sa.Column(name, sa.Text()))
    op.add_column("drafts", sa.Column("say", sa.Text()))
    op.add_column("drafts", sa.Column("offers", sa.JSON(), nullable=False, server_default="[]"))
    op.add_column("drafts", sa.Column("exchange", sa.Text()))
    op.add_column("drafts", sa.Column("left_id", sa.BigInteger()))
