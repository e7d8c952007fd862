"""What kind of picture a render is, what the check found in it, and the drafts that enlarge one."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("renders", sa.Column("kind", sa.Text(), nullable=False, server_default="picture"))
    op.add_column("renders", sa.Column("source_id", sa.BigInteger()))
    op.add_column("renders", sa.Column("quality", sa.Text()))
    op.add_column("renders", sa.Column("missed", sa.JSON(none_as_null=True)))
    op.add_column("renders", sa.Column("to_check", sa.BigInteger()))
    op.create_index("ix_renders_to_check", "renders", ["to_check"])
    op.add_column("drafts", sa.Column("enlarges", sa.BigInteger()))
