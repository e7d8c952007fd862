"""Plans and their pages, anchors, the articles behind covers, and saved characters."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("drafts", sa.Column("plan", sa.JSON(none_as_null=True)))
    op.add_column("drafts", sa.Column("characters", sa.JSON(), nullable=False, server_default="[]"))
    for name in ("anchor_id", "article_id", "page_id"):
        op.add_column("drafts", sa.Column(name, sa.BigInteger()))
    for name in ("set_id", "anchor_id", "message_id"):
        op.add_column("renders", sa.Column(name, sa.BigInteger()))
    op.create_index("ix_drafts_page_id", "drafts", ["page_id"])
    op.create_index("ix_renders_set_id", "renders", ["set_id"])
    op.create_table(
        "characters",
        sa.Column("id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("chat_id", sa.BigInteger(), nullable=False, index=True),
        sa.Column("person_id", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("picture_id", sa.BigInteger(), nullable=False),
    )
