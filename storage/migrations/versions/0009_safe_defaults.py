"""Refusals that a host billed, the uncut originals of pictures, and answers that wait for room in their chat."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("usage", sa.Column("refusals", sa.BigInteger(), nullable=False, server_default="0"))
    op.add_column("renders", sa.Column("billed", sa.Text()))
    op.create_table(
        "uncut",
        sa.Column("id", sa.BigInteger(), sa.ForeignKey("pictures.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("chat_id", sa.BigInteger(), nullable=False, index=True),
        sa.Column("edit_state", sa.Text()),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "answers",
        sa.Column("id", sa.BigInteger(), primary_key=True, autoincrement=False),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("chat_id", "topic_id", "person_id")),
        sa.Column("reply_to", sa.BigInteger()),
        sa.Column("html", sa.Text(), nullable=False),
        sa.Column("keyboard", sa.JSON(none_as_null=True)),
    )
    # An erasure of no chat still sweeps the file, which may hold words that an earlier release's /forget left.
    op.execute("INSERT INTO erasures (chat_id, up_to) SELECT 0, 0 WHERE EXISTS (SELECT 1 FROM usage)")
