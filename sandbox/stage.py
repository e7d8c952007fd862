"""The servers, and the settings that point a bot at them."""

from contextlib import AsyncExitStack
from pathlib import Path
from typing import Self

from bot.presets import KINDS, PRESETS
from sandbox.models import Models
from sandbox.models.comfyui import ComfyUI
from sandbox.process import BotProcess
from sandbox.telegram import Telegram


class Stage:
    def __init__(self, *, speed: float = 1, tiny_pictures: bool = False) -> None:
        """`speed` multiplies Telegram's rate limits."""
        self.telegram = Telegram(speed=speed)
        self.models = Models()
        self.comfyui = ComfyUI()
        self.models.images.tiny = self.comfyui.tiny = tiny_pictures

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as servers:
            await servers.enter_async_context(self.telegram.running())
            await servers.enter_async_context(self.models.running())
            await servers.enter_async_context(self.comfyui.running())
            self._servers = servers.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._servers.aclose()

    @property
    def environment(self) -> dict[str, str]:
        return {
            "TELEGRAM_BOT_TOKEN": self.telegram.token,
            "TELEGRAM_API_URL": self.telegram.url,
            "CHAT_API_KEY": self.models.chat.key,
            "CHAT_BASE_URL": self.models.url,
            "IMAGE_API_KEY": self.models.images.key,
            "IMAGE_BASE_URL": self.models.url,
        }

    def preset(self, provider: str) -> dict[str, str]:
        """Settings that put one key and that preset in place of `environment`'s hosts."""
        replaced = [kind.upper() for kind in KINDS if PRESETS[provider].section(kind)]
        unset = {f"{kind}_{name}": "" for kind in replaced for name in ("API_KEY", "BASE_URL")}
        return unset | {"PROVIDER": provider, "PROVIDER_URL": self.models.root, "API_KEY": self.models.use_one_key()}

    def bot(self, folder: Path, *arguments: str, **settings: str) -> BotProcess:
        """The real bot on this stage, to be entered with `async with`."""
        return BotProcess(folder, self.environment | settings, *arguments)
