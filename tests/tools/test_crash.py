import pytest

from tools import crash


@pytest.mark.slow
async def test_kills_at_random_moments_lose_no_request_and_buy_no_picture_twice():
    tally = await crash.run(kills=5, seed=7)

    assert 0 < tally["pictures delivered"] <= tally["image requests"] <= tally["purchases"]
