"""Sorting providers' refusals into causes."""

from contextlib import aclosing

import pytest

from providers.chat import ChatModel
from providers.endpoint import Endpoint
from providers.faults import Cause, Fault
from sandbox.models.script import Reply


@pytest.fixture
async def fault_of(models):
    async with aclosing(ChatModel(Endpoint(models.url, models.chat.key, "any", timeout=20))) as model:

        async def provoke(reply):
            models.chat.script(reply)
            with pytest.raises(Fault) as raised:
                await model.complete([{"role": "user", "content": "a crane"}])
            return raised.value

        yield provoke


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply.error(401), Cause.BAD_KEY),
        (Reply(status=400, body={"code": "400", "error": "Incorrect API key provided: xa***yz."}), Cause.BAD_KEY),
        (Reply.error(402), Cause.NO_BALANCE),
        (Reply.error(429, type="insufficient_quota"), Cause.NO_BALANCE),
        (Reply.error(429, code="credit_balance_exhausted"), Cause.NO_BALANCE),
        (Reply.error(429, code="project_spend_limit_exceeded"), Cause.NO_BALANCE),
        (Reply.error(429, code="organization_usage_limit_exceeded"), Cause.NO_BALANCE),
        (Reply.error(429, "请充值", code="1113"), Cause.NO_BALANCE),
        (Reply(status=403, body={"code": 30001, "message": "Your account balance is insufficient"}), Cause.NO_BALANCE),
        (Reply.error(400, "API key not valid. Please pass a valid API key."), Cause.BAD_KEY),
        (Reply.error(400, "The supported API model names are deepseek-flash."), Cause.NO_SUCH_MODEL),
        (Reply(status=404, body="Not Found"), Cause.NO_ROUTE),
        (Reply.error(400, code="billing_hard_limit_reached"), Cause.NO_BALANCE),
        (Reply.error(429, "Slow down, or raise your limit under account/billing."), Cause.RATE_LIMIT),
        (Reply.error(403, "Your organization must be verified to use this model."), Cause.FORBIDDEN),
        (Reply.error(400, code="moderation_blocked"), Cause.MODERATION),
        (Reply.error(400, code="content_policy_violation"), Cause.MODERATION),
        (Reply.error(404, code="model_not_found"), Cause.NO_SUCH_MODEL),
        (Reply.error(400, "The model 'dall-e-3' has been retired.", code="invalid_value"), Cause.NO_SUCH_MODEL),
        (Reply(status=400, body={"error": {"code": "invalid_value", "param": "model"}}), Cause.NO_SUCH_MODEL),
        (Reply.error(400, "Invalid size '1x1'.", code="invalid_value"), Cause.REJECTED),
        (Reply.error(422, "Values are case-sensitive."), Cause.REJECTED),
    ],
)
async def test_a_request_that_was_turned_away_is_free(fault_of, reply, cause):
    fault = await fault_of(reply)
    assert (fault.cause, fault.cause.is_free) == (cause, True)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply.error(408), Cause.TIMEOUT),
        (Reply.error(500, "The moderation service is down."), Cause.SERVER_ERROR),
        (Reply(status=502, body="<html>Bad gateway</html>"), Cause.SERVER_ERROR),
        (Reply(body='data: {"error": {"message": "Overloaded."}}\n\n'), Cause.SERVER_ERROR),
        (Reply(drop=True), Cause.CUT_OFF),
        (Reply(body="data: not json\n\n"), Cause.MALFORMED),
    ],
)
async def test_any_other_failure_may_have_been_billed(fault_of, reply, cause):
    fault = await fault_of(reply)
    assert (fault.cause, fault.cause.is_free) == (cause, False)


@pytest.mark.parametrize(
    ("words", "detail"),
    [
        ("Bad\n  size <1x1>.", "Bad size <1x1>."),
        ("Refused for KEY and for sk-proj-ab***yz", "Refused for [key] and for [key]"),
        ('Upstream said {"error": "no"}', ""),
        ("Traceback (most recent call last):", ""),
        ("x" * 5000, "x" * 200),
    ],
    ids=["sentence", "keys", "json", "traceback", "long"],
)
async def test_the_detail_is_a_short_sentence_that_is_safe_to_show(fault_of, models, words, detail):
    assert (await fault_of(Reply.error(400, words.replace("KEY", models.chat.key)))).detail == detail


@pytest.mark.parametrize("chunk", ["[]", '{"choices": 7}', '{"choices": [{"delta": {"content": 7}}]}'])
async def test_a_reply_of_another_shape_is_the_hosts_fault(fault_of, chunk):
    assert (await fault_of(Reply(body=f"data: {chunk}\n\n"))).cause == Cause.MALFORMED


@pytest.mark.parametrize("mistake", [TypeError, KeyError, AttributeError, ValueError])
async def test_a_mistake_of_our_own_during_a_call_stays_what_it_is(models, mistake):
    def on_text(_text):
        raise mistake

    async with aclosing(ChatModel(Endpoint(models.url, models.chat.key, "any", timeout=20))) as model:
        with pytest.raises(mistake):
            await model.complete([{"role": "user", "content": "a crane"}], on_text)
