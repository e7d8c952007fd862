"""Writes docs/settings.md from the settings' own descriptions."""

from pathlib import Path

from pydantic.fields import FieldInfo

from bot.settings import Settings

PAGE = Path(__file__).parent.parent / "docs" / "settings.md"
INTRODUCTION = """\
# Settings

<!-- Made from bot/settings.py by `make docs`. -->

Settings come from the environment and from `.env` in the working directory. If both give a value, the environment wins.
`inkbot draw` reads [a file of its own](terminal.md#settings-and-data) instead.
Save `.env` as UTF-8. It may have a BOM, CRLF line ends, quotes, `export` and spaces around `=`. Separate the items of a
list with commas or spaces. An empty value means the default, unless the table says otherwise.

At start-up, the bot names every wrong or missing setting at once. `inkbot doctor` also tries the settings against
Telegram, the models and the database.

Keys, addresses and proxies come from these settings alone. `OPENAI_API_KEY`, `HTTPS_PROXY` and the like are ignored.
"""
SECTIONS = {
    "Telegram": ("telegram_",),
    "Models": ("provider", "api_", "chat_", "image_", "sketch_", "comfyui_", "vision_", "speech_", "model_"),
    "Access and spending": ("admin_", "allowed_", "daily_", "prices", "requests_"),
    "Running": ("",),
}


def page() -> str:
    fields, text = dict(Settings.model_fields), INTRODUCTION
    for title, prefixes in SECTIONS.items():
        names = [name for prefix in prefixes for name in fields if name.startswith(prefix)]
        rows = "".join(_row(name, fields.pop(name)) for name in names)
        text += f"\n## {title}\n\n| Name | Default | Meaning |\n|---|---|---|\n{rows}"
    return text


def _row(name: str, field: FieldInfo) -> str:
    shown = f"`{field.default}`" if field.default and isinstance(field.default, str | int) else "unset"
    shown = ("`on`" if field.default else "`off`") if isinstance(field.default, bool) else shown
    meaning = " ".join(str(field.description).split())
    return f"| `{name.upper()}` | {'required' if field.is_required() else shown} | {meaning} |\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
