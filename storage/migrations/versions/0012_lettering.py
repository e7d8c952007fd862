"""Lettering on drafts, each person's seal, and a chat's look."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("drafts", sa.Column("look_id", sa.BigInteger()))
    op.add_column("drafts", sa.Column("lettering", sa.JSON(none_as_null=True)))
    op.add_column("chats", sa.Column("look_id", sa.BigInteger()))
    op.add_column("renders", sa.Column("is_replaced", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_table(
        "seals",
        sa.Column("chat_id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("person_id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("text", sa.Text(), nullable=False),
    )
