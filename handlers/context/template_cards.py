"""How a saved template is shown, and how many a chat may have."""

from handlers.context.exchange import Exchange
from handlers.context.notice import Notice
from handlers.ui.buttons import Action, button, keyboard
from handlers.ui.catalogue import _
from handlers.ui.messenger import Content
from handlers.ui.text import bold, clip, command, copyable, paragraphs
from storage.records import Template

LIMIT = 100
SHOWN_LENGTH = 3800


def no_room() -> Notice:
    text = _("This chat has reached the limit of {count} templates. Delete one from /templates to save another.")
    return Notice(text.format(count=LIMIT))


async def ready_to_copy(exchange: Exchange, template: Template) -> str:
    if len(template.text) > SHOWN_LENGTH:
        await exchange.send_file("template.txt", template.text.encode())
    return copyable(clip(template.text, SHOWN_LENGTH))


async def present(exchange: Exchange, template: Template) -> Content:
    text = paragraphs(bold(template.name), await ready_to_copy(exchange, template), command(f"/use {template.name}"))
    actions = [
        button(_("Use"), Action.USE_TEMPLATE, template.id),
        button(_("Delete"), Action.DELETE_TEMPLATE, template.id),
        button(_("All templates"), Action.TEMPLATES, template.chat_id),
    ]
    return Content(text, keyboard(actions))
