"""/style, /ratio, /model and /language: a chat's defaults. Alone each offers buttons; with words it sets."""

from dataclasses import replace

from telegram import InlineKeyboardMarkup

from handlers.context.job import Job
from handlers.context.notice import Gone, Notice
from handlers.context.purpose import Purpose
from handlers.context.visit import MessageVisit, PressVisit, Visit
from handlers.conversation import turns
from handlers.conversation.parts import attachment_of, drop_the_question_about, material_in, material_of, part_of
from handlers.ui import card_layout
from handlers.ui.buttons import Action, button, grid, page_of, ticked
from handlers.ui.catalogue import LANGUAGES, N_, _, is_among, means_the_default, speak
from handlers.ui.messenger import Content
from handlers.ui.text import lines, paragraphs
from prompts.styles import DEFAULT_STYLE, STYLE_LENGTH
from storage.records import DEFAULT_MODEL, Attachment, Part
from studio import language
from studio.ratios import DEFAULT_RATIO, RATIOS, as_ratio
from studio.words import plain

AUTO = "auto"
_SHAPES = {
    # Words that people may type for: 1:1
    "1:1": N_("square"),
    # Words that people may type for: 16:9
    "16:9": N_("wide, landscape, horizontal, widescreen"),
    # Words that people may type for: 9:16
    "9:16": N_("tall, portrait, vertical"),
    # Words that people may type for: 2.35:1
    "2.35:1": N_("banner"),
    # Words that people may type for: 1:3
    "1:3": N_("scroll, hanging scroll"),
    # Words that people may type for: 3:1
    "3:1": N_("handscroll, panorama"),
}


class ForLook(Purpose):
    kind = "look"
    is_aside = True
    picture: int | None = None  # one of the bot's own; a photo comes as the turn's part


async def style(visit: MessageVisit) -> None:
    if not visit.text and await _take_a_look(visit):
        return
    if not visit.text:
        await visit.say(*_style_menu(visit, page=0))
        return
    if len(visit.text) > STYLE_LENGTH:
        raise Notice(_("That is over the limit of {count} characters for a style.").format(count=f"{STYLE_LENGTH:,}"))
    await visit.say(
        await _set_style(visit, None if means_the_default(visit.text) else visit.studio.styles.named(visit.text))
    )


async def save_look(job: Job) -> None:
    look_id = ForLook.of(job.opening).picture or job.request.photos[0]
    await job.store.chats.save(replace(job.chat, look_id=look_id))
    if job.studio.rules_in(job.seat.chat_id).can.edits:
        text = _(
            "✓ Saved as this chat's look. New pictures take its manner, until you choose a style or /style default."
        )
    else:
        text = _("It is saved, but this bot's image model cannot be shown a look, so it is not used.")
    await job.show(Content(text))


async def more_styles(visit: PressVisit) -> None:
    visit.require_own_chat()
    visit.speak_as_pressed()
    await visit.rewrite(*_style_menu(visit, visit.press.number))


async def pick_style(visit: PressVisit) -> None:
    visit.require_own_chat()
    visit.speak_as_pressed()
    if visit.press.choice not in visit.studio.styles:
        raise Gone
    await visit.rewrite(await _set_style(visit, visit.press.choice))


async def ratio(visit: MessageVisit) -> None:
    if visit.text:
        named = next((shape for shape, names in _SHAPES.items() if is_among(visit.text, names)), None)
        await visit.say(
            await _set_ratio(visit, DEFAULT_RATIO if means_the_default(visit.text) else named or as_ratio(visit.text))
        )
        return
    choices = card_layout.ratio_buttons(visit.chat.ratio or DEFAULT_RATIO, Action.DEFAULT_RATIO, visit.seat.chat_id)
    text = _("Which shape for new pictures? 1.91:1 suits link previews, and 2.35:1 article banners.")
    await visit.say(text, grid(choices, across=4))


async def pick_ratio(visit: PressVisit) -> None:
    visit.require_own_chat()
    visit.speak_as_pressed()
    await visit.rewrite(await _set_ratio(visit, visit.press.choice))


async def model(visit: MessageVisit) -> None:
    if visit.text:
        await visit.say(await _set_model(visit, visit.text))
    elif len(visit.studio.image_models) > 1:
        await visit.say(*_model_menu(visit, page=0))
    else:
        await visit.say(_("This bot has only one image model, so there is nothing to choose."))


async def more_models(visit: PressVisit) -> None:
    visit.require_own_chat()
    visit.speak_as_pressed()
    await visit.rewrite(*_model_menu(visit, visit.press.number))


async def pick_model(visit: PressVisit) -> None:
    visit.require_own_chat()
    visit.speak_as_pressed()
    await visit.rewrite(await _set_model(visit, visit.press.choice))


async def choose_language(visit: MessageVisit) -> None:
    if visit.text:
        await visit.say(await _set_language(visit, visit.text))
        return
    names = {AUTO: _("Automatic")} | {code: language.own_name(code) for code in LANGUAGES}
    chosen, chat_id = visit.chat.language or AUTO, visit.seat.chat_id
    is_chosen = {code: chosen in (code, language.of_code(code)) for code in names}
    choices = [button(ticked(name, is_chosen[code]), Action.LANGUAGE, chat_id, code) for code, name in names.items()]
    text = _("Which language shall I use here? For translations into another, name it: /language French")
    await visit.say(text, grid(choices, across=2))


async def pick_language(visit: PressVisit) -> None:
    visit.require_own_chat()
    await visit.rewrite(await _set_language(visit, visit.press.choice))


def _style_menu(visit: Visit, page: int) -> tuple[str, InlineKeyboardMarkup]:
    chat_id = visit.seat.chat_id
    choices = card_layout.style_buttons(
        visit.studio.styles,
        "" if visit.chat.look_id else visit.chat.style or DEFAULT_STYLE,
        Action.DEFAULT_STYLE,
        chat_id,
    )
    text = _("Which style for new pictures? Or put it in your own words: /style soft pencil on grey paper")
    if visit.chat.look_id:
        text = paragraphs(_("New pictures take the saved look of this chat. A style ends it."), text)
    return text, grid(page_of(choices, page, Action.DEFAULT_STYLES, chat_id), across=3)


def _model_menu(visit: Visit, page: int) -> tuple[str, InlineKeyboardMarkup]:
    chat_id, models = visit.seat.chat_id, visit.studio.image_models.values()
    choices = card_layout.model_buttons(models, visit.studio.rules_in(chat_id).name, Action.DEFAULT_MODEL, chat_id)
    listed = lines(*(f"{each.name} · {card_layout.price_of(each)} · {each.image_model}" for each in models))
    text = paragraphs(_("Which image model for new pictures? Each price is about that of one picture."), listed)
    return text, grid(page_of(choices, page, Action.DEFAULT_MODELS, chat_id), across=2)


async def _set_model(visit: Visit, typed: str) -> str:
    models, name = visit.studio.image_models, DEFAULT_MODEL if means_the_default(typed) else plain(typed)
    if not (chosen := next((each for each in models.values() if plain(each.name) == name), None)):
        raise Notice(_("Nothing changed.") + " " + _("The image models are: {names}").format(names=", ".join(models)))
    await visit.store.chats.save(replace(visit.chat, model=None if chosen.name == DEFAULT_MODEL else chosen.name))
    text = _("The image model for new pictures is now {name} ({price}). Start one with /new.")
    return text.format(name=chosen.name, price=card_layout.price_of(chosen))


async def _take_a_look(visit: MessageVisit) -> bool:
    """From the picture or the photo that the command comes with. False if there is none."""
    picture, material = await visit.picture_replied_to(), material_in(visit.message)
    if not picture and Attachment.PHOTO not in (attachment_of(visit.message), material and material_of(material)):
        return False
    part = Part(visit.id) if picture else part_of(visit, with_quoted=True)
    if picture:
        await visit.studio.require_kept(picture.id)
    await drop_the_question_about(visit, part)
    await turns.begin(visit, ForLook(picture=picture.clean_id if picture else None).opening(), part)
    return True


async def _set_style(visit: Visit, choice: str | None) -> str:
    await visit.store.chats.save(replace(visit.chat, style=choice, look_id=None))
    text = _("The style for new pictures is now: {style}. Start one with /new.")
    return text.format(style=_(visit.studio.styles[choice or DEFAULT_STYLE].name))


async def _set_ratio(visit: Visit, choice: str) -> str:
    if choice not in RATIOS:
        raise Notice(_("The ratios are: {ratios}").format(ratios=", ".join(RATIOS)))
    await visit.store.chats.save(replace(visit.chat, ratio=choice))
    return _("The shape for new pictures is now {ratio}. Start one with /new.").format(ratio=choice)


async def _set_language(visit: Visit, name: str) -> str:
    if name.casefold() == AUTO or is_among(name, N_("Automatic")) or means_the_default(name):
        await visit.store.chats.save(replace(visit.chat, language=None))
        return _("I will follow the language of each request.")
    if not (code := language.of_name(name, [*LANGUAGES, visit.habit, visit.language])):
        raise Notice(_("I do not know that language. Give its name or its code, as in /language fr"))
    await visit.store.chats.save(replace(visit.chat, language=code))
    speak(code)
    return _("The language here is now: {language}").format(language=language.own_name(code))
