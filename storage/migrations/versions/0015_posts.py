"""The post that a render at the terminal is for."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.add_column("renders", sa.Column("post", sa.Text()))
