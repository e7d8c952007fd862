"""A draft has one subject and a whole request, an opening has one aim, and a render names its model.

Tokens that were counted in `usage` become charges. No statement touches the pictures.
"""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

Json = dict[str, Any]
_ROWS_AT_ONCE = 500
_OPENINGS = {
    "turns": ("opening", "id"),
    "seats": ("asked", "chat_id", "topic_id", "person_id"),
    "questions": ("opening", "message_id", "chat_id", "topic_id", "person_id"),
}


def upgrade() -> None:
    _give_drafts_a_subject()
    for name, (column, *key) in _OPENINGS.items():
        _give_openings_an_aim(name, column, key)
    op.add_column("renders", sa.Column("model", sa.Text(), nullable=False, server_default=""))
    op.execute(
        "UPDATE renders SET model = COALESCE((SELECT model FROM charges WHERE id = CAST(renders.id AS TEXT)), '')"
    )
    op.execute("UPDATE renders SET kind = 'page' WHERE set_id IS NOT NULL")
    for service in ("chat", "image"):
        op.execute(
            "INSERT INTO charges (id, day, person_id, chat_id, service, purpose, model, tokens) "
            f"SELECT '{service}/' || day || '/' || CAST(person_id AS TEXT) || '/' || CAST(chat_id AS TEXT), "
            f"day, person_id, chat_id, '{service}', 'earlier', '', {service}_tokens FROM usage "
            f"WHERE {service}_tokens > 0"
        )
        op.drop_column("usage", f"{service}_tokens")
    if sa.inspect(op.get_bind()).has_table("procrastinate_jobs"):
        op.execute("UPDATE procrastinate_jobs SET task_name = 'inkbot.paint' WHERE task_name = 'inkbot.render'")


def _give_drafts_a_subject() -> None:
    op.add_column("drafts", sa.Column("subject", sa.JSON(), nullable=False, server_default='{"kind": "prompt"}'))
    op.add_column("drafts", sa.Column("wishes", sa.JSON(), nullable=False, server_default="[]"))
    op.execute("ALTER TABLE drafts RENAME COLUMN request TO text")
    op.execute("ALTER TABLE drafts RENAME COLUMN picture_ids TO photos")
    db = op.get_bind()
    drafts = sa.Table("drafts", sa.MetaData(), autoload_with=db)
    marks = drafts.c["retouches", "enlarges", "plan"]
    for draft in _rows(drafts, ["id"], sa.or_(drafts.c.exact, *(each.is_not(None) for each in marks))):
        subject, photos = {"kind": "prompt", "is_exact": draft.exact}, draft.photos
        if draft.plan:
            subject = {"kind": "plan", **draft.plan}
        elif draft.retouches:  # which held only what it sends. Its parent has been through here already
            subject = {"kind": "retouch", "picture_ids": draft.photos, "shows": draft.retouches}
            inherited = db.scalar(sa.select(drafts.c.photos).where(drafts.c.id == draft.parent_id)) or []
            photos = list(dict.fromkeys([*inherited, *draft.photos[1:]]))
        if draft.enlarges:
            subject = {"kind": "enlargement", "picture_id": draft.enlarges, "of": subject}
        db.execute(drafts.update().where(drafts.c.id == draft.id).values(subject=subject, photos=photos))
    for name in ("exact", "retouches", "enlarges", "plan"):
        op.drop_column("drafts", name)


def _give_openings_an_aim(name: str, column: str, key: list[str]) -> None:
    table = sa.table(name, sa.column(column, sa.JSON), *(sa.column(each, sa.BigInteger) for each in key))
    for row in _rows(table, key, table.c[column].is_not(None)):
        if row[0] and row[0]["subject"] and (opening := _with_an_aim(row[0])):
            this_row = (table.c[each] == getattr(row, each) for each in key)
            op.get_bind().execute(table.update().where(*this_row).values({column: opening}))


def _with_an_aim(opening: Json) -> Json | None:
    """None for a kind of turn whose purpose stays as it is."""
    if opening["kind"] not in ("prompt", "illustrate", "fill"):
        return None
    subject = dict(opening["subject"])
    photos, aim = subject.pop("photos", []), {"kind": "go_on", "picture_id": subject.pop("picture", None)}
    if subject.pop("refines", False):
        aim = {"kind": "refine"}
    if scene := subject.pop("series", ""):
        aim = {"kind": "follow", "scene": scene}
    if subject.pop("retouches", ""):
        aim, photos = {"kind": "retouch", "picture_id": photos[0]}, photos[1:]
    if subject.pop("exact", False):
        aim = {"kind": "copy"}
    request = {
        "text": subject.pop("failed", ""),
        "photos": photos,
        "anchor_id": subject.pop("anchor", None),
        "article_id": subject.pop("article", None),
    }
    return opening | {"aim": aim, "request": request, "answer_id": subject.pop("answers", None), "subject": subject}


def _rows(table: sa.TableClause, key: list[str], which: sa.ColumnElement[bool]) -> Iterator[sa.Row[Any]]:
    """In the order of their key, and a few at a time, since each may hold an article."""
    columns = [table.c[name] for name in key]
    query = start = table.select().where(which).order_by(*columns).limit(_ROWS_AT_ONCE)
    while rows := op.get_bind().execute(query).all():
        yield from rows
        query = start.where(sa.tuple_(*columns) > tuple(getattr(rows[-1], name) for name in key))
