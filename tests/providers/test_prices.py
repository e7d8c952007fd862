from dataclasses import replace

import pytest

from providers.prices import Price, Prices, Used
from providers.shapes import Answer

WRITER = Price(input=2, cached=0.5, output=10)
PAINTER = Price(picture=0.04, input=5, picture_input=8, output=30)


@pytest.mark.parametrize(
    ("price", "usage", "pictures", "dollars"),
    [
        (WRITER, {"prompt_tokens": 1000, "completion_tokens": 100}, 0, 0.003),
        (WRITER, {"prompt_tokens": 1000, "completion_tokens": 10, "total_tokens": 1100}, 0, 0.003),
        (WRITER, {"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 1000}}, 0, 0.0005),
        (WRITER, {"prompt_tokens": 1000, "prompt_cache_hit_tokens": 1000}, 0, 0.0005),
        (WRITER, {"prompt_tokens": 1000, "cost": 0.5}, 0, 0.5),
        (WRITER, {"prompt_tokens": 1000, "completion_tokens": -5, "cost": -1}, 0, 0.002),
        (
            PAINTER,
            {"input_tokens": 1100, "input_tokens_details": {"image_tokens": 1000}, "output_tokens": 1000},
            1,
            0.0385,
        ),
        (PAINTER, "none", 2, 0.08),
        (Price(picture=0.4), {"total_tokens": 1000}, 1, 0.4),
        (Price(minute=0.6), {"type": "duration", "seconds": 30}, 0, 0.3),
        (Price(), {"cost": 0}, 1, 0),
        (Price(), {"cost": 0, "cost_details": {"upstream_inference_cost": 0.3}}, 1, 0.3),
        (Price(), {"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.3}}, 1, 0.31),
        (Price(), {"cost": 0.3, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.3}}, 1, 0.3),
        (Price(), {"total_tokens": 1000}, 1, None),
    ],
)
def test_a_call_costs_what_the_host_says_or_else_what_is_listed(price, usage, pictures, dollars):
    assert price.of(replace(Answer.model_validate({"usage": usage}).used, pictures=pictures)) == pytest.approx(dollars)


def test_a_model_behind_a_gateway_has_its_makers_price():
    assert Prices({"m": WRITER})["maker/m"] == WRITER
    assert Prices({"m": WRITER})["other"].of(Used(input_tokens=5)) is None
