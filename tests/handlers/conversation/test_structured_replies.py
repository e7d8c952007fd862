import json

import pytest

from sandbox.models import Reply

ALL_FOUR = "goal: A poster\nvariables: animal\nconstraints: none\nrequirements: none"
SUCCESS = {"ideas": "What season", "cover": "Pick one", "interviewer": "/use a-poster", "templater": "/use a-poster"}


@pytest.fixture(params=SUCCESS)
def role(request):
    return request.param


async def ask_for(role, place):
    if role == "ideas":
        await place.tap(await place.card("a crane"), "Ideas")
    else:
        place.say("/cover Caches trade freshness for speed." if role == "cover" else f"/template {ALL_FOUR}")


async def test_a_json_object_is_asked_for_and_a_bad_one_is_repaired(private, models, role):
    models.chat.script(Reply('{"wrong": true}', role=role))
    await ask_for(role, private)
    await private.next_saying(SUCCESS[role])

    first, repair = models.chat.calls_as(role)
    assert first.body["response_format"] == repair.body["response_format"] == {"type": "json_object"}
    assert "JSON" in first.body["messages"][0]["content"]  # hosts refuse json_object without the word
    *asked, reply, complaint = repair.body["messages"]
    assert (asked, reply["content"]) == (first.body["messages"], '{"wrong": true}')
    assert "required" in complaint["content"]


async def test_a_second_bad_reply_gives_a_clear_message_and_retry(private, models, role):
    models.chat.script(Reply("", role=role), Reply('{"wrong": true}', role=role))
    await ask_for(role, private)
    notice = await private.next_with("Retry")

    assert len(models.chat.calls_as(role)) == 2
    assert "form that I cannot use" in notice.text
    assert "{" not in notice.text
    private.press(notice, "Retry")
    await private.next_saying(SUCCESS[role])


async def test_a_server_that_ignores_response_format_needs_no_repair(private, models):
    written = json.dumps({"name": "poster", "template": "A {animal}"})
    talk = f"<think>{{hm}}</think>Here it is, with {{animal}}:\n```json\n{written}\n```\nFill in {{animal}}!"
    models.chat.script(Reply(talk, role="templater"))
    await ask_for("templater", private)

    assert (await private.next_with("Use")).now.marked("pre") == ["A {animal}"]
    assert len(models.chat.calls_as("templater")) == 1


async def test_a_template_that_lacks_a_variable_is_repaired(private, models):
    models.chat.script(Reply(json.dumps({"name": "poster", "template": "A cat"}), role="templater"))
    await ask_for("templater", private)

    assert "{animal}" in (await private.next_with("Use")).text


async def test_the_longest_concepts_fit_a_message_and_markup_in_them_is_text(private, models):
    concept = {"title": "<b>" + "题" * 77, "scene": "&" * 600, "why": "<" * 600}
    models.chat.script(Reply(json.dumps({"concepts": [concept] * 3})))
    await ask_for("cover", private)

    assert concept["scene"] in (await private.next_with(concept["title"])).text


async def test_a_prompt_is_asked_for_as_plain_text(private, models):
    await private.card("a crane")

    assert "response_format" not in models.chat.calls[0].body
