"""The docs, the help and the catalogues agree with the code."""

import re
import tomllib
from pathlib import Path
from types import ModuleType

import pytest

from handlers import routes
from handlers.routes import COMMANDS
from tools import settings_reference

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
EVERYDAY_COMMANDS = set(COMMANDS) - {"start", "allow", "deny", "invite", "limit"}


def commands_in(text):
    return set(re.findall(r"(?<![\w/])/([a-z]+)", text))


def test_the_settings_reference_is_what_make_docs_writes():
    assert settings_reference.PAGE.read_text("utf-8") == settings_reference.page()


async def test_the_guide_shows_every_everyday_command_and_the_help_no_other(bot, ann):
    answer = await ann.chat.answer_to(ann.say("/help"))
    guide, reference = ((ROOT / "docs" / name).read_text("utf-8") for name in ("guide.md", "reference.md"))

    assert commands_in(guide + reference) - {"limit", "deny"} == EVERYDAY_COMMANDS
    assert {"new", "cover", "illustrate", "gallery", "usage"} < commands_in(answer.text) < EVERYDAY_COMMANDS


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
        assert (page.parent / target).exists()
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in (page.parent / target).read_text("utf-8").lower()


async def test_the_worked_example_works(bot, ann, models, monkeypatch):
    feature, command, work, test = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/architecture.md").read_text("utf-8"), re.S
    )
    title, tests = ModuleType("title"), {}
    exec(feature, vars(title))
    for table, entry in ((routes.COMMANDS, command), (routes.WORKS, work)):
        monkeypatch.setitem(table, *eval(f"{{{entry}}}", vars(routes) | {"title": title}).popitem())
    exec(test, tests)

    await tests["test_a_draft_gets_a_title"](bot, ann, models)
    assert "no other words" in (await ann.chat.answer_to(ann.say("/title please"))).text


def test_the_docker_build_sees_every_package():
    build = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    let_in = re.findall(r"(?m)^!(.+)", (ROOT / ".dockerignore").read_text())
    assert set(build["targets"]["wheel"]["packages"]) <= set(let_in)
