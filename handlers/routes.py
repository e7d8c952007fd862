"""The routing table: every command, button and kind of turn, and who may use it. The menus are made from it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from handlers.context.job import Work
from handlers.context.roles import Who
from handlers.context.visit import MessageVisit, PressVisit
from handlers.conversation import drafts, turns
from handlers.features import (
    access,
    characters,
    cover,
    data,
    defaults,
    gallery,
    help,
    ideas,
    loop,
    picture,
    sets,
    shaping,
    sketches,
    templates,
    usage,
)
from handlers.ui.buttons import Action
from handlers.ui.catalogue import N_
from storage.records import Opening


@dataclass(frozen=True)
class Command:
    handler: Callable[[MessageVisit], Awaitable[None]]
    summary: str | None = None  # for the menus; without one it is in none
    who: Who = Who.ANYONE_ALLOWED
    takes_a_request: bool = False  # so its words show the person's language
    needs_references: bool = False  # so it is in no menu where the image model takes none
    outlasts_access: bool = False  # a chat that is shut out may still use it on its data


@dataclass(frozen=True)
class Button:
    handler: Callable[[PressVisit], Awaitable[None]]
    who: Who = Who.ANYONE_ALLOWED
    outlasts_access: bool = False


PLAIN_MESSAGE = Command(loop.describe, takes_a_request=True)
UNKNOWN_COMMAND = Command(help.unknown_command)

COMMANDS = {
    "draw": Command(loop.draw, N_("Draw something, or illustrate a message"), takes_a_request=True),
    "new": Command(loop.draw, N_("Start a new idea"), takes_a_request=True),
    "cover": Command(cover.cover, N_("Three cover ideas for an article"), takes_a_request=True),
    "illustrate": Command(sets.illustrate, N_("Illustrate a post, or make a picture book"), takes_a_request=True),
    "exact": Command(loop.exact, N_("Paint my words as they are"), takes_a_request=True),
    "approve": Command(loop.approve_command, N_("Paint the current draft")),
    "cancel": Command(loop.cancel, N_("Stop what is under way")),
    "history": Command(loop.history, N_("How the current draft came about")),
    "gallery": Command(gallery.gallery, N_("The pictures made here")),
    "character": Command(characters.character, N_("Save a picture under a name"), needs_references=True),
    "characters": Command(characters.list_characters, N_("The saved characters"), needs_references=True),
    "template": Command(templates.template, N_("Make a reusable prompt"), takes_a_request=True),
    "templates": Command(templates.list_templates, N_("The saved templates")),
    "use": Command(templates.use, N_("Fill in a template")),
    "usage": Command(usage.usage, N_("Pictures used and left today")),
    "style": Command(defaults.style, N_("The default style"), Who.CHAT_ADMINS),
    "ratio": Command(defaults.ratio, N_("The default shape"), Who.CHAT_ADMINS),
    "language": Command(defaults.choose_language, N_("The language here"), Who.CHAT_ADMINS),
    "export": Command(data.export, N_("Download this chat's data"), Who.CHAT_ADMINS),
    "forget": Command(data.forget, N_("Erase this chat's data"), Who.CHAT_ADMINS, outlasts_access=True),
    "invite": Command(access.invite, N_("A link that lets one person in"), Who.BOT_ADMINS),
    "limit": Command(access.limit, N_("Set someone's daily limit"), Who.BOT_ADMINS),
    "allow": Command(access.allow_or_deny, N_("Let a person or group in"), Who.BOT_ADMINS),
    "deny": Command(access.allow_or_deny, N_("Keep a person or group out"), Who.BOT_ADMINS),
    "help": Command(help.guide, N_("How it works")),
    "start": Command(help.start),
}

BUTTONS = {
    Action.APPROVE: Button(loop.approve),
    Action.REFINE: Button(loop.ask_for_change),
    Action.RETRY: Button(turns.retry),
    Action.STYLES: Button(shaping.flip_card),
    Action.RATIOS: Button(shaping.flip_card),
    Action.BACK: Button(shaping.flip_card),
    Action.STYLE: Button(shaping.pick_style),
    Action.RATIO: Button(shaping.pick_ratio),
    Action.UNDO: Button(shaping.undo),
    Action.NEW_PICTURE: Button(shaping.new_picture),
    Action.REPAINT: Button(shaping.repaint),
    Action.IDEAS: Button(ideas.ask_for_ideas),
    Action.IDEA: Button(ideas.pick),
    Action.AGAIN: Button(picture.again),
    Action.RETOUCH: Button(picture.retouch),
    Action.SERIES: Button(picture.next_in_series),
    Action.FILE: Button(picture.send_file),
    Action.FIX: Button(picture.fix),
    Action.MORE: Button(picture.show_more),
    Action.FRONT: Button(picture.show_the_front),
    Action.LARGE: Button(picture.enlarge),
    Action.CROPS: Button(picture.list_crops),
    Action.CROP: Button(picture.crop),
    Action.ILLUSTRATE: Button(sets.accept_offer),
    Action.ILLUSTRATE_COVER: Button(sets.match_a_cover),
    Action.PROMPTS: Button(sets.show_prompts),
    Action.REST: Button(sets.retry),
    Action.REDO: Button(sets.redo),
    Action.PDF: Button(sets.ask_for_files),
    Action.FILES: Button(sets.ask_for_files),
    Action.CHARACTERS: Button(characters.show_page),
    Action.DELETE_CHARACTER: Button(characters.delete),
    Action.SKETCHES: Button(sketches.buy_sketches),
    Action.FINISH: Button(sketches.finish),
    Action.TAKE: Button(sketches.take),
    Action.VOTE: Button(sketches.vote),
    Action.GALLERY_FRONT: Button(gallery.show_page),
    Action.GALLERY: Button(gallery.show_page),
    Action.CONCEPT: Button(cover.pick),
    Action.COVER: Button(cover.accept_offer),
    Action.TEMPLATES: Button(templates.show_page),
    Action.TEMPLATE: Button(templates.open_template),
    Action.USE_TEMPLATE: Button(templates.use_pressed),
    Action.DELETE_TEMPLATE: Button(templates.delete),
    Action.DEFAULT_STYLES: Button(defaults.more_styles, Who.CHAT_ADMINS),
    Action.DEFAULT_STYLE: Button(defaults.pick_style, Who.CHAT_ADMINS),
    Action.DEFAULT_RATIO: Button(defaults.pick_ratio, Who.CHAT_ADMINS),
    Action.LANGUAGE: Button(defaults.pick_language, Who.CHAT_ADMINS),
    Action.EXPORT: Button(data.export_pressed, Who.CHAT_ADMINS),
    Action.FORGET: Button(data.erase, Who.CHAT_ADMINS, outlasts_access=True),
    Action.KEEP: Button(data.keep, Who.CHAT_ADMINS, outlasts_access=True),
    Action.ALLOW: Button(access.answer_a_stranger, Who.BOT_ADMINS),
    Action.DENY: Button(access.answer_a_stranger, Who.BOT_ADMINS),
}

# These names are stored with turns and questions, so never change one.
WORKS = {
    Opening.kind: Work(drafts.write),
    ideas.ForIdeas.kind: Work(ideas.suggest),
    loop.ForOffer.kind: Work(loop.offer_a_cover),
    cover.ForCover.kind: Work(cover.suggest, joins_after_failure=False),
    templates.ForInterview.kind: Work(templates.take_answer),
    templates.ForFilling.kind: Work(templates.fill_in, joins_after_failure=False),
    sets.ForSet.kind: Work(sets.plan, joins_after_failure=False),
    sets.ForBook.kind: Work(sets.send_files),
    characters.ForCharacter.kind: Work(characters.save),
    data.ForExport.kind: Work(data.send_archives),
}
