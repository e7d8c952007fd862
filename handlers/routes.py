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
    editing,
    gallery,
    help,
    ideas,
    lettering,
    loop,
    picture,
    sets,
    shaping,
    sketches,
    templates,
    usage,
)
from handlers.features.access import governing, links
from handlers.ui.buttons import Action
from handlers.ui.catalogue import N_
from storage.records import Opening


@dataclass(frozen=True)
class Command:
    handler: Callable[[MessageVisit], Awaitable[None]]
    summary: str | None = None  # for the menus; without one, /help must name it
    who: Who = Who.ANYONE_ALLOWED
    takes_a_request: bool = False  # so its words show the person's language
    outlasts_access: bool = False  # a chat that is shut out may still use it on its data


@dataclass(frozen=True)
class Button:
    handler: Callable[[PressVisit], Awaitable[None]]
    who: Who = Who.ANYONE_ALLOWED
    outlasts_access: bool = False
    sends: bool = False  # a file or a card, so a second tap does nothing while that is on its way
    waits_out_a_double_tap: bool = True
    takes_up_wishes: bool = False  # so it waits for the messages that came just before it


PLAIN_MESSAGE = Command(loop.describe, takes_a_request=True)
EDITED_MESSAGE = Command(editing.take_edit, takes_a_request=True)
UNKNOWN_COMMAND = Command(help.unknown_command)

COMMANDS = {
    "draw": Command(loop.draw, N_("Draw something, or illustrate a message"), takes_a_request=True),
    "new": Command(loop.draw, takes_a_request=True),
    "cover": Command(cover.cover, N_("Three cover ideas for an article"), takes_a_request=True),
    "illustrate": Command(sets.illustrate, N_("Illustrate a post, or make a picture book"), takes_a_request=True),
    "exact": Command(loop.exact, takes_a_request=True),
    "text": Command(lettering.text),
    "seal": Command(lettering.seal),
    "approve": Command(loop.approve_command),
    "cancel": Command(loop.cancel, N_("Stop what is under way")),
    "history": Command(loop.history, N_("How the current draft came about")),
    "gallery": Command(gallery.gallery, N_("The pictures made here")),
    "character": Command(characters.character),
    "characters": Command(characters.list_characters),
    "template": Command(templates.template, takes_a_request=True),
    "templates": Command(templates.list_templates),
    "use": Command(templates.use),
    "usage": Command(usage.usage, N_("Pictures used and left today")),
    "style": Command(defaults.style, N_("The default style"), Who.CHAT_ADMINS),
    "ratio": Command(defaults.ratio, who=Who.CHAT_ADMINS),
    "model": Command(defaults.model, who=Who.CHAT_ADMINS),
    "language": Command(defaults.choose_language, who=Who.CHAT_ADMINS),
    "export": Command(data.export, who=Who.CHAT_ADMINS),
    "forget": Command(data.forget, who=Who.CHAT_ADMINS, outlasts_access=True),
    "invite": Command(links.invite, N_("A link that lets one person in"), Who.BOT_ADMINS),
    "limit": Command(access.limit, who=Who.CHAT_ADMINS),  # beyond a group's own rules, these ask for the bot's
    "allow": Command(access.allow_or_deny, who=Who.CHAT_ADMINS),
    "deny": Command(access.allow_or_deny, who=Who.CHAT_ADMINS),
    "help": Command(help.guide, N_("How it works")),
    "start": Command(help.start),
}

BUTTONS = {
    Action.APPROVE: Button(loop.approve, waits_out_a_double_tap=False),  # the ledger refuses a second tap
    Action.REFINE: Button(loop.ask_for_change, sends=True),
    Action.RETRY: Button(turns.retry),
    Action.OTHERS: Button(shaping.flip_card),
    Action.STYLES: Button(shaping.flip_card),
    Action.RATIOS: Button(shaping.flip_card),
    Action.BACK: Button(shaping.flip_card),
    Action.STYLE: Button(shaping.pick_style),
    Action.RATIO: Button(shaping.pick_ratio),
    Action.MODELS: Button(shaping.list_models),
    Action.MODEL: Button(shaping.pick_model),
    Action.UNDO: Button(shaping.undo, sends=True),
    Action.NEW_PICTURE: Button(shaping.new_picture),
    Action.REPAINT: Button(shaping.repaint),
    Action.IDEAS: Button(ideas.ask_for_ideas),
    Action.IDEA: Button(ideas.pick),
    Action.AGAIN: Button(picture.again),
    Action.RETOUCH: Button(picture.retouch, sends=True),
    Action.SERIES: Button(picture.next_in_series, sends=True),
    Action.FILE: Button(picture.send_file, sends=True),
    Action.TEXT: Button(lettering.ask_for_text, sends=True),
    Action.MOVE: Button(lettering.move, sends=True),
    Action.UNDO_LETTERING: Button(lettering.undo, sends=True),
    Action.FIX: Button(picture.fix),
    Action.MORE: Button(picture.show_more),
    Action.FRONT: Button(picture.show_the_front),
    Action.LARGE: Button(picture.enlarge, sends=True),
    Action.CROPS: Button(picture.list_crops),
    Action.CROP: Button(picture.crop, sends=True),
    Action.CUT: Button(picture.crop_to_the_card, sends=True),
    Action.ILLUSTRATE: Button(sets.accept_offer, takes_up_wishes=True),
    Action.ILLUSTRATE_COVER: Button(sets.match_a_cover, takes_up_wishes=True),
    Action.PROMPTS: Button(sets.show_prompts, sends=True),
    Action.REST: Button(sets.retry),
    Action.REDO: Button(sets.redo),
    Action.REWORD: Button(sets.reword, sends=True),
    Action.CROP_SET: Button(sets.crop, sends=True),
    Action.UNDO_SET: Button(sets.undo_or_put_back, sends=True),
    Action.PUT_BACK: Button(sets.undo_or_put_back, sends=True),
    Action.PDF: Button(sets.ask_for_files, sends=True),
    Action.FILES: Button(sets.ask_for_files, sends=True),
    Action.CHARACTERS: Button(characters.show_page),
    Action.DELETE_CHARACTER: Button(characters.delete),
    Action.SKETCHES: Button(sketches.buy_sketches),
    Action.FINISH: Button(sketches.finish),
    Action.TAKE: Button(sketches.take),
    Action.VOTE: Button(sketches.vote),
    Action.GALLERY_FRONT: Button(gallery.show_page),
    Action.GALLERY: Button(gallery.show_page),
    Action.CONCEPT: Button(cover.pick, takes_up_wishes=True),
    Action.COVER: Button(cover.accept_offer, takes_up_wishes=True),
    Action.TEMPLATES: Button(templates.show_page),
    Action.TEMPLATE: Button(templates.open_template),
    Action.USE_TEMPLATE: Button(templates.use_pressed, sends=True),
    Action.DELETE_TEMPLATE: Button(templates.delete),
    Action.DEFAULT_STYLES: Button(defaults.more_styles, Who.CHAT_ADMINS),
    Action.DEFAULT_STYLE: Button(defaults.pick_style, Who.CHAT_ADMINS),
    Action.DEFAULT_RATIO: Button(defaults.pick_ratio, Who.CHAT_ADMINS),
    Action.DEFAULT_MODELS: Button(defaults.more_models, Who.CHAT_ADMINS),
    Action.DEFAULT_MODEL: Button(defaults.pick_model, Who.CHAT_ADMINS),
    Action.LANGUAGE: Button(defaults.pick_language, Who.CHAT_ADMINS),
    Action.EXPORT: Button(data.export_pressed, Who.CHAT_ADMINS),
    Action.FORGET: Button(data.erase, Who.CHAT_ADMINS, outlasts_access=True),
    Action.KEEP: Button(data.keep, Who.CHAT_ADMINS, outlasts_access=True),
    Action.ALLOW: Button(access.answer_a_stranger, Who.BOT_ADMINS),
    Action.DENY: Button(access.answer_a_stranger, Who.BOT_ADMINS),
    Action.UNDO_DENIAL: Button(access.undo_denial, Who.BOT_ADMINS),
    Action.LET_BACK: Button(governing.let_back, Who.CHAT_ADMINS),
}

# These names are stored with turns and questions, so never change one.
WORKS = {
    Opening.kind: Work(drafts.write),
    ideas.ForIdeas.kind: Work(ideas.suggest),
    loop.ForOffer.kind: Work(loop.offer_a_cover),
    cover.ForCover.kind: Work(cover.suggest, takes_an_article=True),
    templates.ForInterview.kind: Work(templates.take_answer),
    templates.ForFilling.kind: Work(templates.fill_in),
    sets.ForSet.kind: Work(sets.plan, takes_an_article=True),
    sets.ForBook.kind: Work(sets.send_files),
    characters.ForCharacter.kind: Work(characters.save),
    defaults.ForLook.kind: Work(defaults.save_look),
    data.ForExport.kind: Work(data.send_archives),
}
