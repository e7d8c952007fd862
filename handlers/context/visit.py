"""One message or one press, as a handler sees it, and the ways to answer it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from markupsafe import Markup
from telegram import CallbackQuery, ForceReply, InlineKeyboardMarkup, Message, Update
from telegram.error import TelegramError

from handlers.context import reading
from handlers.context.app import App
from handlers.context.notice import Gone, Notice
from handlers.ui.buttons import Action, Press
from handlers.ui.catalogue import _, speak
from handlers.ui.messenger import Address, Content, Unconfirmed, Undeliverable
from handlers.ui.pacer import Rank
from handlers.ui.text import TOAST_LENGTH, mention, split
from storage.chats import Chat
from storage.records import Draft, Opening, Seat, Seated, Turn
from storage.renders import Delivery, Render, Sketches
from studio import language, sets
from studio.buying import Approval
from studio.language import ENGLISH
from studio.words import clip

Choice = TypeVar("Choice")
Record = TypeVar("Record", bound=Seated)
LONGEST_RUN_OF_MESSAGES = 3


class Responder:
    """Talks with one person in one place. It is what a visit and a job have in common."""

    def __init__(self, app: App, seat: Seat, name: str, reply_to: int | None) -> None:
        self.app, self.studio, self.store, self.seat, self.name = app, app.studio, app.store, seat, name
        self.reply_to = None if seat.is_private else reply_to  # with one person there, quoting is only clutter

    @property
    def address(self) -> Address:
        return Address(self.seat.chat_id, self.seat.topic_id, self.reply_to)

    @property
    def chat(self) -> Chat:
        return self.store.chats[self.seat.chat_id]

    def before_answering(self) -> None:
        """Runs before anything that may have to wait for the pacer."""

    async def say(self, text: str, keyboard: InlineKeyboardMarkup | None = None) -> None:
        self.before_answering()
        await self.app.messenger.send(self.address, Content(text, keyboard))

    async def say_at_length(self, plain_text: str, file_name: str) -> None:
        """A few messages, or else a file. A group has no messages to spare."""
        if len(split(plain_text)) > (LONGEST_RUN_OF_MESSAGES if self.seat.is_private else 1):
            await self.say_in_a_file(plain_text, file_name)
        else:
            await self._say_in_pieces(plain_text)

    async def say_in_a_file(self, plain_text: str, file_name: str, rank: Rank = Rank.ANSWER) -> None:
        try:
            await self.send_file(file_name, plain_text.encode(), rank)
        except Unconfirmed:
            pass
        except Undeliverable:  # a group may forbid files
            await self._say_in_pieces(plain_text)

    async def send_file(self, name: str, data: bytes, rank: Rank = Rank.ANSWER) -> None:
        self.before_answering()
        await self.app.messenger.send_document(self.address, name, data, Content(), rank=rank)

    async def ask(self, question: str, opening: Opening, example: str | None = None) -> None:
        """Opens the person's reply box. Their answer begins a turn with this opening."""
        self.before_answering()
        if not self.seat.is_private and not self.reply_to and self.seat.person_id > 0:
            # A selective reply box reaches only those who are mentioned or replied to.
            question = Markup(_("{name}: {question}")).format(
                name=mention(self.seat.person_id, self.name), question=question
            )
        await self.expect(opening)
        reply_box = ForceReply(selective=True, input_field_placeholder=example and clip(example, 64))
        sent = await self.app.messenger.send(self.address, Content(question), reply_box)
        await self.store.seats.add_question(replace(self.seat, chat_id=sent.chat_id), sent.message_id, opening)

    async def expect(self, opening: Opening) -> None:
        await self.store.seats.expect(self.seat, opening)

    async def _say_in_pieces(self, plain_text: str) -> None:
        for piece in split(plain_text):
            await self.say(piece)


class Visit(Responder):
    def __init__(self, app: App, entry_id: int, seat: Seat, update: Update, reply_to: int | None) -> None:
        sender, user = reading.sender_of(update), update.effective_user
        present_id = app.store.chats.present_id(seat.chat_id)
        self.is_from_former_chat = present_id != seat.chat_id  # its message ids mean nothing in the supergroup
        name = (sender.full_name or getattr(sender, "title", "")) if sender else ""
        super().__init__(app, replace(seat, chat_id=present_id), name, None if self.is_from_former_chat else reply_to)
        self.id = entry_id  # the key of whatever this visit creates
        self.is_counted = False  # towards the requests of this minute
        self.age = reading.age_of(update)
        self.is_past_the_cap = False  # a /cancel, which is then answered only if it changes something
        self.chat_title = update.effective_chat.title if update.effective_chat else None
        self.language = self._app_language = language.of_code(user.language_code if user else None) or ENGLISH
        self.habit = self.language  # what the person writes in, whatever the chat has chosen

    async def choose_language(self, words: str = "", *, is_spoken: bool = False) -> None:
        """A voice note is heard only later, so it starts from the app's language and not from the person's habit."""
        earlier = (await self.store.seats.get(self.seat)).language
        self.habit = language.of_person(words, earlier, self._app_language)
        self.language = self.store.chats.language_in(self.seat.chat_id, self._app_language if is_spoken else self.habit)
        speak(self.language)

    async def say(self, text: str, keyboard: InlineKeyboardMarkup | None = None) -> None:
        self.before_answering()
        await self.app.answers.give(self.seat, self.address, Content(text, keyboard))

    async def expect(self, opening: Opening) -> None:
        await self.store.seats.expect(self.seat, opening, update_id=self.id)

    async def refuse(self, text: str) -> None:
        await self.say(text)

    def acknowledge(self, text: str) -> None:
        """A toast for a press. A message needs none: its answer is on the way."""

    @property
    def is_replayed(self) -> bool:
        """Whether it came before this start, and so may be half done."""
        return self.id <= self.store.inbox.replayed_up_to

    async def approval(self, reply_to: int | None) -> Approval:
        """This visit as a yes to buying. The picture comes as a reply to that message."""
        if self.id <= self.store.restored_up_to:
            self.before_answering()  # too late for a toast
            raise Notice(
                _(
                    "The bot was restored from a backup, so an earlier approval bought nothing. "
                    "If its picture never came, please approve it again."
                )
            )
        if not await self.app.permissions.may_buy(self.seat):  # a press says who it is
            raise Notice(_("In this group I need to know who is buying. Please press Approve on the card."))
        return Approval(self.id, self.seat, self.app.permissions.quota_of(self.seat), Delivery(reply_to, self.name))

    def acknowledge_purchase(self, bought: Sequence[Render]) -> None:
        self.acknowledge(_("Sketching…") if isinstance(bought[0].kind, Sketches) else _("Approved. Painting…"))


class MessageVisit(Visit):
    def __init__(self, app: App, entry_id: int, seat: Seat, update: Update, message: Message) -> None:
        super().__init__(app, entry_id, seat, update, message.message_id)
        self.message, self.is_an_edit = message, update.edited_message is not None
        self.words = reading.words_of(message, app.usernames)
        self.text = self.words.text
        replied = reading.replied_to(message)
        is_own = reading.is_from(replied, app.messenger.bot.id)
        self.answered = replied if is_own else None  # the bot's message that this one replies to
        self.answered_draft_id = reading.draft_shown_by(self.answered) if self.answered else None
        self.quoted = None if is_own else replied  # somebody's message that this one replies to

    async def picture_replied_to(self) -> Render | None:
        answered = self.answered
        if picture_id := reading.picture_shown_by(answered) or reading.picture_filed_in(answered):
            return await self.store.renders.get(self.seat.chat_id, picture_id)
        if answered and (answered.photo or answered.document) and not answered.reply_markup:  # a page of an album
            return await self.store.renders.shown_in(self.seat.chat_id, answered.message_id)
        return None

    async def draft_in_view(self) -> Draft:
        """The draft of the card, the picture or the set that this replies to, or else the current one."""
        draft_id = await self.draft_replied_to() or (await self.store.seats.get(self.seat)).draft_id
        if draft := draft_id and await self.store.drafts.get(self.seat.chat_id, draft_id):
            return draft
        raise Notice(_("There is no draft yet. Describe a picture first, for example: /draw a crane on a pine"))

    async def draft_replied_to(self) -> int | None:
        if set_id := reading.set_closed_by(self.answered):
            return (await sets.present(self.studio, await self.studio.draft(self.seat.chat_id, set_id))).draft.id
        picture = None if self.answered_draft_id else await self.picture_replied_to()
        if sheet := reading.button_on(self.answered, Action.FINISH, Action.TAKE):
            picture = await self.store.renders.get(self.seat.chat_id, sheet.id)
        return picture.draft_id if picture else self.answered_draft_id


class PressVisit(Visit):
    def __init__(self, app: App, entry_id: int, seat: Seat, update: Update, query: CallbackQuery) -> None:
        super().__init__(app, entry_id, seat, update, None)
        self._query, self._is_answered = query, False
        self.pressed = query.message if isinstance(query.message, Message) else None  # an old one may be inaccessible
        self.pressed_id = query.message.message_id if query.message and not self.is_from_former_chat else None

    @property
    def action(self) -> Action | None:
        """None for data that is no button's."""
        press = Press.parse(self._query.data or "")
        return press.action if press else None

    @property
    def press(self) -> Press:
        if not (press := Press.parse(self._query.data or "")):
            raise Gone
        return press

    @property
    def under_pressed(self) -> Address:
        return replace(self.address, reply_to=self.pressed_id)

    @property
    def message_id(self) -> int:
        """The message to redraw."""
        if not self.pressed_id:
            raise Gone
        return self.pressed_id

    async def draft(self, draft_id: int | None = None) -> Draft:
        """The draft that the button names, if it belongs to this chat."""
        return self._own(await self.store.drafts.get(self.seat.chat_id, draft_id or self.press.id))

    async def render(self) -> Render:
        return self._own(await self.store.renders.get(self.seat.chat_id, self.press.id))

    async def picture(self) -> tuple[Render, Draft]:
        render = await self.render()
        return render, await self.draft(render.draft_id)

    async def turn(self) -> Turn:
        return self._own(await self.store.turns.get(self.seat.chat_id, self.press.id))

    def chosen(self, choices: Sequence[Choice]) -> Choice:
        if self.press.number not in range(len(choices)):
            raise Gone
        return choices[self.press.number]

    def require_own_chat(self) -> None:
        if self.press.id != self.seat.chat_id:
            raise Gone

    def other_author_of(self, draft: Draft) -> int | None:
        """What a button makes of a draft stays that person's."""
        return None if draft.person_id == self.seat.person_id else draft.person_id

    async def go_on_from(self, draft: Draft, *, pressed: Draft) -> None:
        """Makes it their current draft, unless they pressed another's."""
        if not self.other_author_of(pressed):
            await self.select(draft, self.seat)
        elif pressed.person_id < 0:  # who writes anonymously still presses under their own id
            await self.select(draft, pressed.seat)

    async def select(self, draft: Draft, seat: Seat) -> None:
        if self.is_replayed:
            await self.store.seats.select_as_of(seat, draft.id, self.id)
        else:
            await self.store.seats.select(seat, draft.id)

    def speak_as_pressed(self, otherwise: str | None = None) -> None:
        """Before a message is drawn again, since it keeps its language whoever presses."""
        speak(self.store.chats.language_in(self.seat.chat_id, self.press.language or otherwise or self.language))

    async def rewrite(self, text: str, keyboard: InlineKeyboardMarkup | None = None) -> None:
        """Replaces the message that was pressed."""
        self.before_answering()
        await self.app.screen.message(self.address, self.message_id).show(Content(text, keyboard))

    async def replace_buttons(self, keyboard: InlineKeyboardMarkup) -> None:
        self.before_answering()
        await self.app.messenger.replace_buttons(self.seat.chat_id, self.message_id, keyboard)

    def before_answering(self) -> None:
        self._answer()

    def acknowledge(self, text: str) -> None:
        self._answer(text)

    async def refuse(self, text: str) -> None:
        if self._is_answered:
            await self.say(text)
        self._answer(text, as_alert=len(text) > 60)  # a toast fades before a long one is read

    def _answer(self, text: str | None = None, *, as_alert: bool = False) -> None:
        async def answer() -> None:
            with suppress(TelegramError):  # too late, after a restart
                await self.app.messenger.bot.answer_callback_query(
                    self._query.id, text and clip(text, TOAST_LENGTH), as_alert
                )

        if not self._is_answered:
            self._is_answered = True
            self.app.tasks.spawn(answer())

    def _own(self, record: Record | None) -> Record:
        if record is None:
            raise Gone
        if not self.pressed:  # an inaccessible message does not tell its topic
            self.seat = replace(self.seat, topic_id=record.topic_id)
        return record
