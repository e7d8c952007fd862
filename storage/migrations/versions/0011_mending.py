"""Pages get ids, and each set that was bought gets its editions. Parts keep their text as it is to be published."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

_LATEST_PICTURES = sa.text(
    "SELECT drafts.page_id, renders.id, renders.kind FROM renders JOIN drafts ON drafts.id = renders.draft_id "
    "WHERE drafts.page_id > :plan_id AND drafts.page_id <= :last_page_id AND renders.kind != 'sketch' "
    "AND renders.state IN ('stored', 'delivered', 'undeliverable') ORDER BY renders.id"
)
_FIRST_PURCHASE = sa.text("SELECT min(purchase_id) FROM renders WHERE set_id = :plan_id AND state != 'cancelled'")


def upgrade() -> None:
    op.add_column("parts", sa.Column("manuscript", sa.JSON(none_as_null=True)))
    op.add_column("renders", sa.Column("lacks_its_anchor", sa.Boolean(), nullable=False, server_default=sa.false()))
    editions = op.create_table(
        "editions",
        sa.Column("id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("set_id", sa.BigInteger(), nullable=False, index=True),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column(
            "plan_id", sa.BigInteger(), sa.ForeignKey("drafts.id", ondelete="CASCADE"), nullable=False, index=True
        ),
        sa.Column("ratio", sa.Text(), nullable=False),
        sa.Column("pictures", sa.JSON(), nullable=False),
        sa.Column("undone_by", sa.BigInteger()),
    )
    drafts = sa.table("drafts", sa.column("id", sa.BigInteger), sa.column("ratio"), sa.column("subject", sa.JSON))
    may_be_a_plan = sa.cast(drafts.c.subject, sa.Text).like('%"pages"%')
    for plan_id in op.get_bind().scalars(sa.select(drafts.c.id).where(may_be_a_plan)).all():
        _make_a_set_of(plan_id, drafts, editions)


def _make_a_set_of(plan_id: int, drafts: sa.TableClause, editions: sa.Table) -> None:
    """Each plan was bought whole, so each is a set of its own. Its files had the latest picture of each page."""
    db, is_it = op.get_bind(), drafts.c.id == plan_id
    ratio, plan = db.execute(sa.select(drafts.c.ratio, drafts.c.subject).where(is_it)).one()
    if plan["kind"] != "plan":
        return
    pages = [page | {"id": page_id} for page_id, page in enumerate(plan["pages"], plan_id + 1)]
    db.execute(drafts.update().where(is_it).values(subject=plan | {"pages": pages, "set_id": plan_id}))
    if not (purchase_id := db.scalar(_FIRST_PURCHASE, {"plan_id": plan_id})):
        return
    edition = {"set_id": plan_id, "plan_id": plan_id, "ratio": ratio}
    db.execute(editions.insert().values(id=purchase_id, number=1, pictures={}, **edition))
    found = db.execute(_LATEST_PICTURES, {"plan_id": plan_id, "last_page_id": plan_id + len(pages)})
    latest = {each.page_id: each for each in found}
    if redone := {page_id: each.id for page_id, each in latest.items() if each.kind != "page"}:
        db.execute(editions.insert().values(id=max(redone.values()), number=2, pictures=redone, **edition))
