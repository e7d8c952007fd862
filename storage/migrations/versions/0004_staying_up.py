"""Erasure in steps, receipts of commits, who was seen in a group, and more of a render's course."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("renders", sa.Column("link", sa.JSON(none_as_null=True)))
    op.add_column("renders", sa.Column("delay", sa.Text()))
    op.add_column("renders", sa.Column("told_after", sa.BigInteger()))
    op.create_table(
        "erasures",
        sa.Column("chat_id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("up_to", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "receipts",
        sa.Column("writer", sa.Text(), primary_key=True),
        sa.Column("number", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "members",
        sa.Column("chat_id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("person_id", sa.BigInteger(), primary_key=True, autoincrement=False),
    )
    op.execute("INSERT INTO members SELECT DISTINCT chat_id, person_id FROM usage WHERE chat_id < 0 AND person_id > 0")
