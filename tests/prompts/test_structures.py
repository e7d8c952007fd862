import json

import pytest

from prompts.structures import Covers, Ideas, Notes, WrittenTemplate, parse

IDEAS = {"question": "Which {season}?", "answers": ["春", "夏", "秋"]}
CONCEPT = {"title": "The climb", "scene": "Steps into cloud", "why": "It is hard"}
BLANK = Notes.blank().model_dump()


@pytest.mark.parametrize(
    "wrapping", ["%s", "```json\n%s\n```", "Sure! Here it is:\n%s\nAnything else?", "With {braces}: %s, see {above}."]
)
@pytest.mark.parametrize("indent", [None, 2])
def test_the_object_is_found_in_whatever_surrounds_it(wrapping, indent):
    assert parse(Ideas, wrapping % json.dumps(IDEAS | {"extra": 1}, indent=indent)) == Ideas(**IDEAS)


@pytest.mark.parametrize(
    ("shape", "reply", "problem"),
    [
        (Ideas, IDEAS | {"answers": ["a", "b"]}, "answers: .*at least 3"),
        (Ideas, IDEAS | {"answers": ["a", "b", "a "]}, "must differ"),
        (Ideas, IDEAS | {"answers": ["a", "b", " "]}, "answers.2"),
        (Ideas, IDEAS | {"answers": ["a", "b", "c" * 81]}, "at most 80"),
        (Covers, {"concepts": [CONCEPT] * 4}, "at most 3"),
        (Covers, {"concepts": [CONCEPT, CONCEPT, {"title": "A", "why": "B"}]}, "concepts.2.scene"),
        (Notes, BLANK | {"variables": "a, b"}, "variables"),
        (Notes, {}, "goal"),
        (WrittenTemplate, {"name": "poster", "template": "A {animal} in {Season}"}, "lacks {season}"),
    ],
)
def test_a_wrong_object_is_refused_with_what_to_mend(shape, reply, problem):
    with pytest.raises(ValueError, match=problem):
        parse(shape, json.dumps(reply), ["animal", "season"])


@pytest.mark.parametrize(
    "reply",
    ["", "I cannot.", "}{", '{"question": "Wh', '{"a":' * 5000, r'{"question": "\ud83c"}'],
    ids=["empty", "talk", "braces", "cut off", "deep", "half a character"],
)
def test_what_is_no_object_is_refused(reply):
    with pytest.raises(ValueError, match="JSON"):
        parse(Ideas, reply)


def test_none_is_known_but_null_and_a_blank_goal_are_missing():
    notes = parse(Notes, json.dumps(BLANK | {"goal": " ", "variables": [], "constraints": ["short"]}))

    assert notes.missing == ["goal", "requirements"]


def test_variables_are_made_to_fit_in_braces():
    notes = parse(Notes, json.dumps(BLANK | {"variables": ["key features", "{name}", "2nd colour", "节气", "?"]}))

    assert notes.variables == ["key_features", "name", "_2nd_colour", "节气"]


def test_notes_keep_what_the_model_forgets_and_take_what_it_corrects():
    known = Notes(**BLANK | {"goal": "A poster", "variables": ["animal"]})
    news = Notes(**BLANK | {"variables": ["bird"], "constraints": []})

    assert known.updated(news) == Notes(goal="A poster", variables=["bird"], constraints=[], requirements=None)
