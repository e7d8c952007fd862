"""An index for search, the message behind each part, and which of a draft's photos are saved characters.

It only lists the painted drafts. The bot indexes them while it serves.
"""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("parts", sa.Column("message_id", sa.BigInteger()))
    op.add_column("drafts", sa.Column("picture_id", sa.BigInteger()))
    op.add_column("drafts", sa.Column("portraits", sa.JSON(), nullable=False, server_default="[]"))
    _tell_portraits_from_photos()
    op.create_table(
        "searchable",
        sa.Column("id", sa.BigInteger(), sa.ForeignKey("drafts.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("due", sa.Integer(), nullable=False, index=True),
        sa.Column("words", sa.Text(), nullable=False, server_default=""),
    )
    op.create_table(
        "terms",
        sa.Column("chat_id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("term", sa.LargeBinary(), primary_key=True),
        sa.Column("id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sqlite_with_rowid=False,
    )
    op.execute(
        "INSERT INTO searchable (id, due) SELECT DISTINCT draft_id, 1 FROM renders "
        "WHERE state IN ('stored', 'delivered', 'undeliverable')"
    )


def _tell_portraits_from_photos() -> None:
    """A name whose picture has been replaced since is given one of the last photos, where characters were added."""
    db = op.get_bind()
    lists = (sa.column(name, sa.JSON) for name in ("characters", "photos", "portraits"))
    drafts = sa.table("drafts", sa.column("id", sa.BigInteger), sa.column("chat_id"), *lists)
    query = sa.text("SELECT chat_id, name, picture_id FROM characters")
    saved = {(chat_id, name): picture_id for chat_id, name, picture_id in db.execute(query)}
    for draft in db.execute(drafts.select().where(sa.cast(drafts.c.characters, sa.Text) != "[]")).all():
        known = [saved.get((draft.chat_id, name)) for name in draft.characters]
        others = [each for each in draft.photos if each not in known]
        portraits = [each if each in draft.photos else others.pop() if others else 0 for each in reversed(known)]
        db.execute(drafts.update().where(drafts.c.id == draft.id).values(portraits=portraits[::-1]))
