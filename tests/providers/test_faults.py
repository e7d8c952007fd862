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

        async def provoke(reply, times=1):
            models.chat.script(*[reply] * times)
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


def wrapped(status, raw):
    return Reply(status=status, body={"error": {"message": "Provider returned error", "metadata": {"raw": raw}}})


@pytest.mark.parametrize(
    ("reply", "cause", "detail"),
    [
        (Reply.error(404, "No endpoints found matching your data policy."), Cause.DATA_POLICY, "data policy"),
        (Reply.error(404, "No endpoints found that support image input"), Cause.REJECTED, "image input"),
        (
            wrapped(502, '{"error": {"message": "Not that.", "code": "moderation_blocked"}}'),
            Cause.MODERATION,
            "Not that.",
        ),
        (wrapped(502, {"error": {"message": "Too wide.", "code": 400}}), Cause.REJECTED, "Too wide."),
        (wrapped(502, "The GPU melted."), Cause.SERVER_ERROR, "The GPU melted."),
    ],
)
async def test_a_gateway_does_not_hide_the_reason(fault_of, reply, cause, detail):
    fault = await fault_of(reply, times=3)
    assert fault.cause == cause and detail in fault.detail


@pytest.mark.parametrize(
    ("words", "headers", "seconds"),
    [
        ("Slow down.", {"retry-after-ms": "1500", "retry-after": "2"}, 1.5),
        ("Slow down.", {"retry-after": "0.5"}, 0.5),
        ("Slow down.", {"retry-after": "Sun, 06 Nov 1994 08:49:37 GMT"}, 0),
        ("Limit 5 per min. Please try again in 1m30s. Visit us.", {}, 90),
        ("Quota exceeded. Please retry in 52.25s.", {}, 52.25),
        ("Please retry after 52 seconds.", {}, 52),
        ("Try again in 20ms", {}, 0.02),
        ("Try again in 3 hours.", {}, 10_800),
        ("Try again later. You made 500 requests.", {"retry-after": "soon"}, None),
    ],
)
async def test_a_wait_is_read_wherever_the_host_names_it(fault_of, words, headers, seconds):
    assert (await fault_of(Reply.error(429, words, headers=headers), times=3)).retry_after == seconds


@pytest.mark.parametrize(
    "words",
    [
        "cannot reach http://svc:hunter2@10.0.0.7/v1",
        "cannot reach socks5://svc:p@ss/hunter2@proxy:1080 today",
        "cannot reach svc:hunter2@db.internal",
        "cannot reach https://host/v1?key=hunter2&alt=sse",
        "cannot reach it with Authorization: Bearer hunter2hunter2",
        "cannot reach it with password='hunter2'",
        "cannot reach it, api_key: hunter2",
        "cannot reach it with gsk_hunter2 or Zx9hunter2Zx9hunter2Zx9",
        "cannot reach it, Authorization: hunter2",
    ],
)
async def test_a_hosts_words_hold_no_credential(fault_of, words):
    fault = await fault_of(Reply.error(500, words))
    assert "cannot reach" in fault.detail and "hunter2" not in str(fault)
