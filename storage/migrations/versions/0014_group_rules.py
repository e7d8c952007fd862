"""What a group's admins have ruled for its members."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.create_table(
        "group_rules",
        sa.Column("chat_id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("person_id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("pictures", sa.Integer()),
        sa.Column("is_shut_out", sa.Boolean(), nullable=False),
    )
