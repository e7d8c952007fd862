"""The sandbox takes only model settings from its operator, and orders only from its own page."""

import os

import aiohttp
import pytest

from sandbox.model_settings import ModelSettings
from sandbox.page.server import Page
from sandbox.telegram import Telegram


def test_only_the_settings_of_a_real_model_are_passed_on(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {"CHAT_MODEL": "newer", "DATABASE_URL": "sqlite:///real.db"})
    (tmp_path / ".env").write_text("TELEGRAM_BOT_TOKEN=real\nCHAT_API_KEY=mine\nCHAT_MODEL=older\nIMAGE_MODEL=unused")
    staged = {"TELEGRAM_BOT_TOKEN": "staged", "CHAT_BASE_URL": "staged", "IMAGE_BASE_URL": "staged"}

    assert ModelSettings.read().over(staged) == {
        "TELEGRAM_BOT_TOKEN": "staged",
        "IMAGE_BASE_URL": "staged",
        "CHAT_API_KEY": "mine",
        "CHAT_MODEL": "newer",
    }


@pytest.mark.parametrize(
    ("headers", "status"), [({}, 200), ({"Origin": "http://localhost:1"}, 403), ({"Host": "localhost:1"}, 403)]
)
async def test_only_the_pages_own_requests_are_taken(headers, status):
    telegram = Telegram()
    async with Page(telegram, real_models=[]).running(port=0) as address, aiohttp.ClientSession() as session:
        url = f"{address}/send?person=ann&chat=private&language=en"
        async with session.post(url, data={"text": "a crane"}, headers=headers) as response:
            assert response.status == status
    assert telegram.updates.unconfirmed == (1 if status == 200 else 0)


def test_a_preset_is_passed_on_with_its_budget_and_replaces_only_the_stand_ins_that_it_covers(monkeypatch):
    own = {"PROVIDER": "a1111", "DAILY_BUDGET": "1"}
    monkeypatch.setattr(os, "environ", own)
    staged = {"CHAT_BASE_URL": "staged", "IMAGE_BASE_URL": "staged", "IMAGE_API_KEY": "staged"}
    assert ModelSettings.read().over(staged) == own | {"CHAT_BASE_URL": "staged"}
