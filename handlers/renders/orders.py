"""Turns what a button asks for into the requests that this host needs, each with its price."""

from dataclasses import replace

from handlers.context.app import SKETCHES, Rules
from handlers.renders.abilities import require_a_larger_size
from providers.prices import Price
from storage.records import Draft, Kind, Order


def orders_for(rules: Rules, draft: Draft, wanted: Order) -> tuple[list[Order], int]:
    """And how many pictures of the day's quota they count as."""
    price = rules.picture_price
    if wanted.kind == Kind.SKETCH:
        each = SKETCHES if rules.can.pictures_per_request >= SKETCHES else 1
        sketches = replace(wanted, picture_count=each, quality=rules.sketch_quality)
        order = priced(rules, sketches, price.for_sketches if rules.sketch_quality else price)
        return [order] * (SKETCHES // each), rules.sketches_count_as
    if wanted.kind == Kind.LARGE:
        price = price.for_pixels(require_a_larger_size(rules, draft.ratio))
    return [priced(rules, wanted, price)], 1


def priced(rules: Rules, order: Order, price: Price) -> Order:
    dollars = None if price.picture is None else price.picture * order.picture_count
    return replace(order, model=rules.image_model, dollars=dollars, price=price.model_dump(exclude_none=True))
