"""A charge for each model call, the names to report them by, invitations, and limits of one's own."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_CHARGE = "INSERT INTO charges (id, day, person_id, chat_id, service, purpose, model, tokens) SELECT"


def upgrade() -> None:
    op.add_column("renders", sa.Column("price", sa.JSON(none_as_null=True)))
    op.create_table(
        "charges",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("day", sa.Text(), nullable=False),
        sa.Column("person_id", sa.BigInteger(), nullable=False),
        sa.Column("chat_id", sa.BigInteger(), nullable=False),
        sa.Column("service", sa.Text(), nullable=False),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("tokens", sa.BigInteger(), nullable=False),
        sa.Column("dollars", sa.BigInteger()),
    )
    op.create_index("ix_charges_day", "charges", ["day", "dollars"])
    op.create_table(
        "names",
        sa.Column("id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("name", sa.Text(), nullable=False),
    )
    op.create_table(
        "limits",
        sa.Column("id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("pictures", sa.Integer(), nullable=False),
    )
    op.create_table(
        "invitations",
        sa.Column("id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("code", sa.Text(), nullable=False, unique=True),
        sa.Column("admin_id", sa.BigInteger(), nullable=False),
        sa.Column("pictures", sa.Integer()),
    )
    # What was used before charges were kept has no price, and must not be shown as free.
    op.execute(
        f"{_CHARGE} day || '/' || CAST(person_id AS TEXT) || '/' || CAST(chat_id AS TEXT), day, person_id, chat_id, "
        "'', 'earlier', '', 0 FROM usage WHERE pictures + chat_tokens + image_tokens > 0"
    )
    op.execute(
        f"{_CHARGE} CAST(id AS TEXT), day, person_id, chat_id, 'image', 'picture', '', 0 FROM renders "
        "WHERE state IN ('approved', 'sent', 'unknown')"
    )
    op.execute(
        "INSERT INTO names SELECT person_id, name FROM turns WHERE id IN (SELECT max(id) FROM turns GROUP BY person_id)"
    )
