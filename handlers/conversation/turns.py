"""The life of a turn: begun, joined, failed, retried, cancelled, or resumed after a restart.

A handler only records the turn, and so never waits for a model. The work runs as a job in the background.
"""

import logging
from collections.abc import Container, Sequence
from contextlib import suppress

from telegram.error import TelegramError

from handlers.context import cards
from handlers.context.app import App
from handlers.context.job import Job
from handlers.context.notice import AlreadyDone, Notice, TooFast, refusals_as_notices
from handlers.context.visit import PressVisit, Visit
from handlers.conversation.parts import gather
from handlers.ui.buttons import Action, button, keyboard
from handlers.ui.catalogue import _
from handlers.ui.causes import why_it_failed, why_it_is_spent
from handlers.ui.messenger import Content, Undeliverable
from handlers.ui.pacer import Rank
from handlers.ui.text import lines
from providers import heavy
from providers.faults import Fault
from storage.records import Card, Face, Opening, Part, Turn, TurnState
from storage.usage import RequestLimits, Spent
from studio.attachments import SPLIT_LENGTH
from studio.jobs import Overtaken, spares_the_words

log = logging.getLogger(__name__)


async def begin(
    visit: Visit,
    opening: Opening,
    part: Part | Sequence[Part] | None = None,
    *,
    once: str | None = None,
    on_card: int | None = None,
    may_talk: bool = False,
    language: str | None = None,
) -> None:
    """Begins a turn of its own. Of turns with the same `once`, only the first begins.

    `language` is that of the card that was pressed, which keeps it whoever presses.
    """
    parts = [part] if isinstance(part, Part) else part or [Part(visit.id)]
    turn = Turn(
        id=visit.id,
        **vars(visit.seat),
        opening=opening,
        once=once,
        name=visit.name,
        language=language or visit.language,
        reply_to=visit.reply_to,
        message_id=on_card,
        parts=tuple(parts),
        may_talk=may_talk,
    )
    if not (begun := await visit.store.turns.begin(turn, _admit_request(visit), visit.habit)):
        if isinstance(visit, PressVisit):
            raise AlreadyDone
        return
    _start(visit.app, begun)
    _stop(visit.app, [each.id for each in begun.parts if each.id != begun.id])  # the turn that its album began


async def begin_or_ask(visit: Visit, opening: Opening, part: Part, question: str, example: str | None = None) -> None:
    """For a command that may come without its words."""
    await (begin(visit, opening, part) if part.text or part.attachment else visit.ask(question, opening, example))


async def join(visit: Visit, turn_id: int, part: Part) -> None:
    """Adds words to the person's open turn, and starts its work again. Raises TooLate."""
    if job := visit.app.jobs.get(turn_id):  # an album or a split paste is one request
        last = job.turn.parts[-1]
        visit.is_counted |= len(last.text) > SPLIT_LENGTH or (part.album is not None and part.album == last.album)
    if joined := await visit.store.turns.join(turn_id, visit.seat, part, _admit_request(visit)):
        _start(visit.app, joined)


async def retry(visit: PressVisit) -> None:
    turn = await visit.store.turns.retry((await visit.turn()).id, visit.seat, visit.message_id, _admit_request(visit))
    if not turn:
        raise AlreadyDone
    visit.acknowledge(_("Trying again…"))
    _start(visit.app, turn)


async def cancel(visit: Visit, only: Container[int] | None = None) -> bool:
    """Stops what is being written for this person, or only those turns. False if nothing was."""
    cancelled = await visit.store.turns.cancel(visit.seat, before=visit.id, only=only)
    _stop(visit.app, [turn.id for turn in cancelled])
    return bool(cancelled)


async def resume(app: App) -> None:
    for turn in await app.store.turns.unfinished():
        if turn.state == TurnState.CANCELLED:
            app.tasks.spawn(_clear_away(Job(app, turn, None)))
        else:
            _start(app, turn)


def _start(app: App, turn: Turn) -> None:
    """Runs the turn's work from the beginning, in place of any job that was running on fewer of its words."""
    earlier = app.jobs.get(turn.id)
    if earlier and earlier.turn.revision > turn.revision:
        return
    if earlier:
        earlier.stop()
    app.jobs[turn.id] = job = Job(app, turn, earlier.message if earlier else None)
    task = app.tasks.spawn(_run(job))
    task.add_done_callback(lambda _task: _retire(job))
    job.stop = task.cancel


def _admit_request(visit: Visit) -> RequestLimits:
    """Applies the cap for the minute. Returns those for the day, which the store applies."""
    window = visit.app.permissions.requests_this_minute
    if not visit.is_counted and not window.admits(visit.seat.person_id, visit.age):
        raise TooFast(window.limit)
    visit.is_counted = True
    return visit.app.permissions.daily_requests


def _stop(app: App, turn_ids: Sequence[int]) -> None:
    for turn_id in turn_ids:
        if job := app.jobs.get(turn_id):
            job.stop()
        app.tasks.spawn(_clear_away(job) if job else app.store.turns.drop_cancelled(turn_id))


async def _clear_away(job: Job) -> None:
    await _give_card_back(job)
    await job.message.remove()
    await job.store.turns.drop_cancelled(job.turn.id)


def _retire(job: Job) -> None:
    job.end_reading()
    job.stop = lambda: None  # the task and the job would otherwise keep each other in memory
    if job.app.jobs.get(job.turn.id) is job:
        del job.app.jobs[job.turn.id]


async def _run(job: Job) -> None:
    app, work = job.app, job.app.works[job.opening.kind]
    job.speak(job.language)
    heavy.owner.set(job.seat.person_id)
    try:
        with job.typing, refusals_as_notices():
            job.show_typing()
            await gather(job)
            job.end_reading()
            job.speak_as(job.request.text)
            if job.request.heard and not job.chat.language:
                await job.store.seats.remember_language(job.seat, job.language)
            await work.run(job)
    except Overtaken:
        return
    except Undeliverable:
        pass  # blocked or kicked: there is nobody to tell
    except Notice as notice:
        await _report(job, Content(notice.text))
    except Spent as spent:
        await _fail(job, why_it_is_spent(spent))
        return
    except Fault as fault:
        log.warning("A turn failed: %s", fault)
        app.admins.note_fault(fault, job.seat.chat_id)
        cause = why_it_failed(fault, is_for_an_admin=job.seat.chat_id in app.admins.ids)
        may_be_joined = work.joins_after_failure and job.opening.takes_the_seat
        await _fail(job, cause, joinable=may_be_joined and spares_the_words(fault))
        return
    except TelegramError as error:
        log.warning("A file could not be fetched: %s", error)
        await _fail(job, _("⚠️ Telegram did not hand over the file."))
        return
    except Exception:
        log.exception("A turn raised")
        await _fail(job, _("⚠️ Something went wrong on my side."))
        return
    if job.turn.state != TurnState.DONE:
        await job.store.turns.end(job.turn, TurnState.DONE)


async def _fail(job: Job, cause: str, *, joinable: bool = False) -> None:
    if job.turn.state != TurnState.OPEN:  # the result is stored, so there is nothing to try again
        with suppress(Undeliverable):
            await job.say(cause)
        await job.store.turns.end(job.turn, TurnState.DONE)
        return
    again = keyboard([button(_("🔁 Retry"), Action.RETRY, job.turn.id)])
    # Told first and marked after: a kill in between repeats the turn, where the other order would lose it.
    await _report(job, Content(lines(cause, _("Your request is kept.")), again))
    await job.store.turns.end(job.turn, TurnState.FAILED, joinable=joinable)


async def _report(job: Job, content: Content) -> None:
    with suppress(Undeliverable):
        await _give_card_back(job)
        await job.show(content, Rank.CARD if content.keyboard else Rank.ANSWER)


async def _give_card_back(job: Job) -> None:
    """A turn that was rewriting a card, and came to nothing, leaves that card as it found it."""
    message_id = job.message.message_id
    card = await job.store.cards.get(job.seat.chat_id, message_id) if message_id else None
    if card and card.face == Face.WRITING:
        await job.store.cards.put(Card(card.chat_id, card.message_id, card.draft_id))
    if card:  # also when a kill came between these steps
        await cards.redraw(job.app, card)
        await job.store.turns.note_message(job.turn.id, None)
        job.use_message(job.app.screen.message(job.address, None))
