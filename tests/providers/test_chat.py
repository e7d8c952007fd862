"""Chat hosts as they really are."""

import json
from contextlib import aclosing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from providers.chat import ChatModel
from providers.endpoint import Endpoint
from providers.faults import Cause, Fault
from providers.markup import answer_in, answer_so_far
from sandbox.models import Reply

ASKED = [{"role": "user", "content": "a crane"}]
THOUGHT = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
WRAPPED = [
    "<thinking>Hm.</thinking>\nA crane.",
    "<thought>Hm.</thought>A crane.",
    "<Reasoning>Hm.</Reasoning><answer>A crane.</answer>",
    "[THINK]Hm.[/THINK]A crane.</s>",
    "◁think▷Hm.◁/think▷A crane.",
    "<seed:think>Hm.</seed:think>A crane.",
    "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>A crane.<|return|>",
    "<|channel>thought\nHm.<channel|>A crane.",
    "<|begin_of_thought|>Hm.<|end_of_thought|><|begin_of_solution|>A crane.<|end_of_solution|>",
    "<|begin_of_box|>A crane.<|end_of_box|><｜end▁of▁sentence｜>",
    "```text\nA crane.\n```",
]


def delta(content, finish=None):
    return {"choices": [{"delta": {"content": content}, "finish_reason": finish}]}


def stream(*events, end="data: [DONE]\n\n", kind="text/event-stream"):
    body = "".join(f"data: {json.dumps(event, ensure_ascii=False)}\n\n" for event in events) + end
    return Reply(body=body, headers={"Content-Type": kind})


@pytest.fixture
async def model(models):
    async with aclosing(ChatModel(Endpoint(models.url, models.chat.key, "any", timeout=20))) as model:
        yield model


@pytest.mark.parametrize(
    "reply",
    [
        stream(delta("A "), delta("crane.")),
        stream(delta("A crane.", "stop"), end=""),
        stream(delta("A crane."), kind="application/json"),
        stream(delta("A crane."), {"choices": [{"message": {"content": "A crane."}, "finish_reason": "stop"}]}),
        stream(delta([THOUGHT]), delta([{"type": "text", "text": "A crane."}], "stop")),
        Reply(body={"choices": [{"message": {"content": "A crane."}}]}),
        Reply(body={"choices": [{"message": {"content": [THOUGHT, {"type": "text", "text": "A crane."}]}}]}),
    ],
    ids=["no reason", "no DONE", "mislabelled", "repeated", "parts", "no stream", "no stream, parts"],
)
async def test_a_whole_reply_is_read_however_it_comes(model, models, reply):
    models.chat.script(reply)
    assert (await model.complete(ASKED)).text == "A crane."
    assert len(models.chat.calls) == 1


@pytest.mark.parametrize("reply", [stream(delta("A cra"), end=""), stream(delta("A cra", "length"))])
async def test_a_reply_that_may_lack_its_end_is_cut_off(model, models, reply):
    models.chat.script(reply)
    with pytest.raises(Fault) as raised:
        await model.complete(ASKED)
    assert raised.value.cause == Cause.CUT_OFF


@pytest.mark.parametrize(
    "reply",
    [
        Reply(body={"error": {"message": "No zebras left.", "code": 429}}),
        Reply(body={"error": "No zebras left."}),
        Reply(body={"code": 500, "msg": "No zebras left."}),
        stream(delta("A "), {"error": {"message": "No zebras left.", "code": 402}, **delta("", "error")}),
        stream({"choices": [{"error": {"message": "No zebras left."}}]}),
    ],
)
async def test_an_error_inside_a_200_reaches_the_admin_in_the_hosts_words(bot, admin, ann, models, reply):
    models.chat.script(reply)
    ann.say("a crane")
    assert "zebras" not in (await ann.chat.next_with("Retry")).text
    assert await admin.chat.next_saying("No zebras left.")


@pytest.mark.parametrize(
    ("refusal", "then"),
    [
        (
            Reply.error(400, "'max_tokens' is not supported. Use 'max_completion_tokens'."),
            {"max_completion_tokens": 4096},
        ),
        (Reply.error(400, "This model's maximum context length is 2048 tokens."), {}),
        (Reply.error(402, "You requested up to 4096 tokens, but can only afford 1200."), {"max_tokens": 1200}),
    ],
)
async def test_a_reply_is_capped_as_far_as_the_host_lets_it_be(model, models, refusal, then):
    models.chat.script(*[refusal] * (1 if then else 2), Reply("A crane."))
    assert (await model.complete(ASKED)).text == "A crane."
    first, *_others, last = (
        {name: each for name, each in call.body.items() if "max_" in name} for call in models.chat.calls
    )
    assert (first, last) == ({"max_tokens": 4096}, then)
    await model.complete(ASKED)
    assert 4096 in models.chat.calls[-1].body.values()


async def test_a_rate_limit_that_names_its_wait_is_waited_out(model, models):
    models.chat.script(Reply.error(429, "Please try again in 52s."), Reply("A crane."))
    assert (await model.complete(ASKED)).text == "A crane."
    refused, taken = models.chat.calls
    assert taken.arrived_at - refused.arrived_at >= 52


@pytest.mark.parametrize(
    ("refusal", "field"),
    [
        ("'response_format.type' must be 'json_schema' or 'text'", "response_format"),
        ("Bad request", "response_format"),
        ("Unknown field: stream_options", "stream_options"),
        ("Streaming is not supported", "stream"),
    ],
)
async def test_what_a_host_refuses_and_a_reply_can_do_without_is_left_out_from_then_on(model, models, refusal, field):
    models.chat.script(Reply.error(400, refusal), Reply("{}"), Reply("{}"))
    for _call in range(2):
        assert (await model.complete(ASKED, as_json=True)).text == "{}"
    assert [field in call.body for call in models.chat.calls] == [True, False, False]


async def test_a_refusal_that_was_about_something_else_teaches_nothing(model, models):
    models.chat.script(Reply.error(400), Reply.error(400), Reply("{}"))
    with pytest.raises(Fault):
        await model.complete(ASKED, as_json=True)
    await model.complete(ASKED, as_json=True)
    assert "response_format" in models.chat.calls[-1].body


@pytest.mark.parametrize("reply", WRAPPED)
def test_wherever_a_stream_stops_it_shows_only_a_beginning_of_the_answer(reply):
    assert answer_in(reply) == "A crane."
    for end in range(len(reply) + 1):
        assert "A crane.".startswith(answer_so_far(reply[:end])), reply[:end]


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("Here is the prompt:\n\n```\nA crane.\n```", "A crane."),
        ("**Prompt:** A crane.", "A crane."),
        ("<say>Done:</say>```\nA crane.```", "<say>Done:</say>A crane."),
        ('```json\n{"a": "b"}\n```', '{"a": "b"}'),
        ("A sign reads:\n```\nOPEN\n```", "A sign reads:\nOPEN"),
        ("A crane. <thinking>Hm.</thinking>", "A crane."),
    ],
)
def test_a_fence_or_a_label_goes_and_other_words_stay(reply, answer):
    assert answer_in(reply) == answer


@pytest.mark.parametrize(
    "words",
    [
        "A sign [sic] reads: <open>, `a`.",
        "A poster with the word [THINK] above a desk.",
        "The tags <details> and </details> as folding screens.",
        '{"title": "Using <analysis> tags", "scene": "The <output> element"}',
        "<say>Prompt: the text that is painted.</say>",
    ],
)
def test_a_mark_that_is_the_pictures_subject_stays(words):
    assert answer_in(words) == words


@given(st.text("ab 鹤.,:\n"))
def test_plain_words_are_left_as_they_are(words):
    assert answer_in(words) == answer_so_far(words) == words.strip()


async def test_only_the_prompt_is_shown_and_painted(bot, ann, models):
    models.chat.words_per_second = 20
    models.chat.script(Reply("[THINK]A secret plan, told slowly.[/THINK]```\nA crane.\n```", role="writer"))
    ann.say("a crane")
    ann.press(card := await ann.chat.next_with("Approve"), "Approve")
    assert (await models.images.called()).prompt == "A crane."
    assert not [version for version in card.versions if "secret" in version.text or "`" in version.text]
