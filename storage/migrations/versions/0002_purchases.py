"""A purchase has renders, and a render has pictures.

Each render so far becomes a purchase of its own. The table of pictures is not touched, since it may be larger than
the free disk. Renders keep all their columns, so that a painter of schema 0001 can still record what it paints.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    # First, because on PostgreSQL this locks the table, and a painter then waits until the migration is whole.
    op.drop_index("uq_renders_once", "renders")
    op.create_table(
        "purchases",
        sa.Column("id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("chat_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("topic_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("person_id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("draft_id", sa.BigInteger(), nullable=False),
        sa.Column("once", sa.Text()),
        sa.Column("counts_as", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["draft_id"], ["drafts.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("once"),
    )
    op.execute(
        """
        INSERT INTO purchases (id, chat_id, topic_id, person_id, draft_id, once, counts_as)
        SELECT id, chat_id, topic_id, person_id, draft_id,
               CASE WHEN state != 'cancelled' THEN CAST(draft_id AS TEXT) || '/' || CAST(follows AS TEXT) END,
               CASE WHEN state IN ('cancelled', 'failed') THEN 0 ELSE 1 END
        FROM renders
        """
    )
    op.create_index("ix_purchases_chat", "purchases", ["chat_id"])
    op.create_index("ix_purchases_draft_id", "purchases", ["draft_id"])
    op.add_column("renders", sa.Column("purchase_id", sa.BigInteger()))
    op.add_column("renders", sa.Column("picture_count", sa.Integer(), nullable=False, server_default="1"))
    op.execute("UPDATE renders SET purchase_id = id")
    with op.batch_alter_table("renders") as renders:
        renders.alter_column("purchase_id", nullable=False)
        renders.create_foreign_key("fk_renders_purchase", "purchases", ["purchase_id"], ["id"], ondelete="CASCADE")
    op.create_index("ix_renders_purchase_id", "renders", ["purchase_id"])
