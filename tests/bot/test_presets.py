"""PROVIDER, and where each key may go. These only read settings, so the hosts' real addresses are never called."""

import pytest

from bot.presets import IMAGE_APIS, PRESETS
from bot.settings import PainterSettings, Settings, SetupError
from providers.image_apis import APIS

OTHER = "http://127.0.0.1:9/v1"


def load(**given):
    return Settings.load(telegram_bot_token="1:token", **given)


def problems(**given):
    with pytest.raises(SetupError) as raised:
        load(**given)
    return dict(line.strip().split(": ", 1) for line in str(raised.value).splitlines()[1:])


def test_each_api_has_a_preset_and_each_preset_sets_only_settings():
    assert sorted(IMAGE_APIS) == sorted(APIS)
    for section in filter(None, (each for preset in PRESETS.values() for each in (preset.chat, preset.image))):
        assert {*section.settings, *section.for_its_model} <= Settings.model_fields.keys()


@pytest.mark.parametrize("provider", ["openai", "openrouter", "gemini"])
def test_one_key_gives_both_hosts_and_their_prices(provider):
    settings = load(provider=provider.title(), api_key="sk-one", daily_budget="$2")
    assert settings.chat_api_key == settings.image_api_key == "sk-one"
    assert settings.chat_base_url.startswith(PRESETS[provider].host)
    assert (settings.api, settings.daily_budget) == (APIS[provider], 2)
    assert "sk-one" in settings.secrets


def test_a_mirror_keeps_the_paths():
    settings = load(provider="gemini", api_key="k", provider_url="http://mirror.test:8080/")
    assert settings.chat_base_url == "http://mirror.test:8080/v1beta/openai"
    assert settings.image_base_url == "http://mirror.test:8080/v1beta"


def test_a_single_setting_overrides_it_and_takes_with_it_what_suits_only_its_own_model():
    settings = load(provider="openrouter", api_key="k", image_model="acme/brush", speech_model="")
    assert (settings.image_model, settings.image_quality, settings.speech_model) == ("acme/brush", "", "")
    assert settings.chat_extra_body == {"reasoning": {"effort": "none"}}
    assert load(provider="openai", api_key="k", chat_model="gpt-4.1").chat_extra_body is None


@pytest.mark.parametrize(("kind", "other_kind"), [("chat", "image"), ("image", "chat")])
def test_keys_never_cross(kind, other_kind):
    preset = {"provider": "gemini", "api_key": "sk-one"}
    elsewhere = load(**preset, **{f"{kind}_base_url": OTHER})
    assert [getattr(elsewhere, f"{each}_api_key") for each in (kind, other_kind)] == [None, "sk-one"]
    assert "gemini" not in getattr(elsewhere, f"{kind}_model")

    [(name, problem)] = problems(**preset, **{f"{kind}_api_key": "sk-left-over"}).items()
    assert name == f"{kind.upper()}_API_KEY" and f"{kind.upper()}_BASE_URL" in problem


def test_another_image_api_takes_neither_key_to_a_host_by_default():
    assert list(problems(chat_api_key="k", image_api_key="sk-openai", image_api="gemini")) == ["IMAGE_API_KEY"]
    assert "IMAGE_BASE_URL=" in problems(chat_api_key="k", image_api="gemini")["IMAGE_API_KEY"]
    settings = load(provider="openai", api_key="sk-one", image_api="a1111")
    assert (settings.image_base_url, settings.image_api_key) == ("http://127.0.0.1:7860", None)


def test_without_a_provider_its_names_are_left_to_other_programs():
    settings = load(chat_api_key="a", image_api_key="b", api_key="not for us", provider_url="nor this")
    assert (settings.chat_api_key, settings.image_api_key, settings.api) == ("a", "b", APIS["openai"])
    assert load(chat_api_key="a", image_base_url=OTHER).api is APIS["compatible"]


def test_a_painter_needs_no_chat_host():
    assert PainterSettings.load(provider="a1111").api is APIS["a1111"]


@pytest.mark.parametrize(
    ("given", "name", "words"),
    [
        ({"provider": "opneai"}, "PROVIDER", "openai, openrouter"),
        ({"api_key": ""}, "API_KEY", "https://platform.openai.com"),
        ({"api_key": "two words"}, "API_KEY", "copy it again"),
        ({"provider_url": "mirror.test"}, "PROVIDER_URL", "https://"),
        ({"provider": "a1111"}, "CHAT_BASE_URL", "no chat model"),
        ({"image_api": "dalle"}, "IMAGE_API", "compatible"),
        ({"image_edits": "sometimes"}, "IMAGE_EDITS", ""),
        ({"daily_budget": "-1"}, "DAILY_BUDGET", ""),
        ({"daily_budget": "nan"}, "DAILY_BUDGET", ""),
        ({"daily_budget": "1", "chat_model": "m"}, "DAILY_BUDGET", 'PRICES, as in {"m": {"input"'),
        ({"daily_budget": "1", "image_model": "m"}, "DAILY_BUDGET", 'PRICES, as in {"m": {"picture"'),
        ({"daily_budget": "1", "prices": '{"m": 0.04}'}, "PRICES", "price of m"),
        ({"prices": '{"m": {"picture": -1}}'}, "PRICES", "price of m"),
        ({"prices": '{"m": {"pitcure": 1}}'}, "PRICES", "price of m"),
        ({"prices": '{"m": {"input": 1}}'}, "PRICES", "price of m"),
    ],
)
def test_a_wrong_value_gets_one_sentence_that_names_it(given, name, words):
    found = problems(**{"provider": "openai", "api_key": "k"} | given)
    assert list(found) == [name]
    assert words in found[name]
