"""The image model of each draft and chat, each render's queue, and its job at the host."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.add_column("drafts", sa.Column("model", sa.Text(), nullable=False, server_default="default"))
    op.add_column("chats", sa.Column("model", sa.Text()))
    op.add_column("renders", sa.Column("queue", sa.Text(), nullable=False, server_default="default"))
    op.add_column("renders", sa.Column("job_id", sa.Text()))
    op.drop_index("ix_renders_round", "renders")
    op.create_index("ix_renders_queue", "renders", ["queue", "round"])
