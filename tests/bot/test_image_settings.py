"""The settings of named image models and of ComfyUI, and what the doctor makes of them."""

import json
from pathlib import Path

import pytest

from bot import clients
from bot.doctor.checks import doctor
from bot.settings import PainterSettings, Settings, SetupError, StudioSettings, image_model_named
from sandbox.models.comfyui import EDIT_WORKFLOW, WORKFLOW

OPENAI = {"provider": "openai", "api_key": "sk-one"}
OTHER = "http://127.0.0.1:9/v1"


def named(**settings):
    return StudioSettings.load(**OPENAI | {"image_models": "fine"} | settings).image_models["fine"]


def refusal(**settings):
    with pytest.raises(SetupError) as refused:
        named(**settings)
    return str(refused.value)


def test_a_model_on_the_same_host_inherits_the_rest():
    fine = named(image_timeout="7", fine_image_model="gpt-image-2.6-sunburst", fine_image_quality="")
    assert (fine.image_api_key, fine.image_timeout, fine.image_quality) == ("sk-one", 7, "")
    assert fine.as_set("IMAGE_MODEL, IMAGE_API_KEY") == "FINE_IMAGE_MODEL, API_KEY"
    assert named(fine_image_api_key="sk-two").image_api_key == "sk-two"


@pytest.mark.parametrize(
    "host", [{"fine_image_base_url": OTHER}, {"fine_provider": "a1111"}, {"fine_image_api": "sdcpp"}]
)
def test_a_model_with_a_host_of_its_own_inherits_nothing(host):
    fine = named(image_extra_body='{"token": "x"}', model_proxy="http://127.0.0.1:9", **host)
    assert (fine.api_key, fine.image_api_key, fine.image_extra_body) == (None, None, None)
    assert bool(fine.model_proxy) == fine.api.is_billed


def test_a_workflow_is_found_beside_the_file_that_names_it():
    (folder := Path("elsewhere")).mkdir()
    (folder / "ink.json").write_text(json.dumps(WORKFLOW))
    lines = (
        "PROVIDER=comfyui\nCOMFYUI_WORKFLOW=ink.json\nIMAGE_MODELS=b\nB_IMAGE_API=comfyui\nB_COMFYUI_WORKFLOW=ink.json"
    )
    (folder / ".env").write_text(lines)
    models = PainterSettings.load(folder / ".env").all_image_models.values()
    assert [each.comfyui_workflow for each in models] == [folder / "ink.json"] * 2
    (folder / "ink.json").write_text(json.dumps(WORKFLOW).replace("%height%", "%heigth%"))
    with pytest.raises(SetupError, match="has %heigth%, which is none of"):
        PainterSettings.load(folder / ".env")


def test_they_are_read_as_people_save_them_and_their_keys_are_secret():
    lines = [
        "PROVIDER=a1111",
        'IMAGE_MODELS="My-Flux， default"',
        "export MY_FLUX_PROVIDER = Gemini",
        "MY_FLUX_API_KEY=“two”",
    ]
    Path(".env").write_text("\r\n".join(lines), "utf-8-sig")
    settings = PainterSettings.load()
    assert list(settings.all_image_models) == ["default", "my-flux"]
    assert "two" in settings.secrets


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "FINE_IMAGE_MODEL: is missing"),
        ({"fine_provider": "gemini"}, "FINE_API_KEY: is missing"),
        ({"fine_image_api": "openai"}, "FINE_IMAGE_API_KEY: is missing"),
        ({"fine_provider_url": OTHER}, "FINE_PROVIDER: is missing, but FINE_PROVIDER_URL"),
        ({"image_models": "gemini", "gemini_api_key": "key"}, "GEMINI_PROVIDER: is missing"),
        ({"provider": "comfyui", "fine_image_model": "brush"}, "FINE_PROVIDER: is missing"),
        ({"fine_image_timeout": "soon"}, "FINE_IMAGE_TIMEOUT: "),
        ({"fine_provider": "comfyui"}, "FINE_COMFYUI_WORKFLOW: is missing"),
        ({"fine_image_model": "brush", "daily_budget": "5"}, "needs the price of brush"),
        ({"image_models": "chat"}, "IMAGE_MODELS: cannot have the name chat"),
        ({"image_models": "细"}, "IMAGE_MODELS: cannot have"),
    ],
)
def test_what_is_wrong_is_named_with_its_prefix(settings, words):
    assert words in refusal(**settings)


def test_a_lower_quality_has_its_lower_price():
    assert (
        named(fine_image_quality="low").price_by(None).picture < named(fine_image_quality="high").price_by(None).picture
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (json.dumps({"nodes": [{"widgets_values": ["%prompt%"]}], "links": []}), "Export (API)"),
        (json.dumps(WORKFLOW).replace("%prompt%", "a cat"), "has no %prompt%"),
        (json.dumps(WORKFLOW).replace('"%seed%"', "%seed%"), "needs quotes"),
        (json.dumps(EDIT_WORKFLOW), "only FINE_COMFYUI_EDIT_WORKFLOW"),
        ("", "is not JSON"),
        ("[]", "no workflow"),
    ],
)
def test_a_wrong_workflow_says_how_to_mend_it(text, words):
    Path("flow.json").write_text(text)
    said = refusal(fine_provider="comfyui", fine_comfyui_workflow="flow.json")
    assert "FINE_COMFYUI_WORKFLOW: flow.json" in said and words in said


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_workflow_may_be_saved_as_windows_does(encoding):
    Path("flow.json").write_text(json.dumps(WORKFLOW, indent=2), encoding, newline="\r\n")
    assert not named(fine_provider="comfyui", fine_comfyui_workflow="flow.json").abilities.edits


def test_a_bot_with_painters_needs_no_workflow_and_a_painter_no_other_models_key(comfyui, tmp_path):
    remote = {"telegram_bot_token": "1:a", "database_url": "postgres://127.0.0.1/unused", "painters": "remote"}
    at_home = {"image_models": "local", "local_provider": "comfyui", "local_image_edits": "on"}
    assert Settings.load(**OPENAI, **remote, **at_home).image_models["local"].abilities.edits
    assert image_model_named("local", **comfyui.settings(tmp_path, "LOCAL_")).image_concurrency == 1


async def test_the_doctor_checks_every_model(stage, comfyui, tmp_path, capsys):
    settings = (
        stage.environment | comfyui.settings(tmp_path, "LOCAL_") | comfyui.settings(tmp_path, "ODD_", edits=False)
    )
    Path("odd.json").write_text(json.dumps(WORKFLOW).replace("KSampler", "Gone Sampler"))
    settings |= {
        "IMAGE_MODELS": "local fine odd",
        "FINE_IMAGE_MODEL": "gpt-image-9",
        "ODD_COMFYUI_WORKFLOW": "odd.json",
    }
    with pytest.raises(SetupError):
        await doctor(Settings.load(**{name.lower(): each for name, each in settings.items()}))
    said = capsys.readouterr().out
    assert "✓ The image host of “local” paints. It can retouch, takes one photo" in said
    assert "✗ FINE_IMAGE_MODEL: " in said and "✗ ODD_COMFYUI_WORKFLOW: " in said and "no node Gone Sampler" in said
    assert not comfyui.jobs


def test_the_owners_extra_body_goes_with_each_picture_that_is_checked():
    settings = StudioSettings.load(**OPENAI, chat_model="gpt-6-sol", chat_extra_body='{"store": false}')
    assert clients.vision_model(settings).endpoint.extra_body == {"store": False}
