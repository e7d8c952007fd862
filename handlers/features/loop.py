"""The loop: describe a picture, refine it, approve it.

The prompt is written in `studio.writing`. An approval goes on in `studio.buying`.
"""

from dataclasses import replace
from typing import assert_never

from handlers.context import cards
from handlers.context.job import Job
from handlers.context.notice import Notice
from handlers.context.purpose import Purpose
from handlers.context.reading import button_on, picture_shown_by
from handlers.context.visit import MessageVisit, PressVisit
from handlers.conversation import drafts, meaning, turns
from handlers.conversation.parts import part_of, parts_with_quoted, unusable
from handlers.ui import card_layout
from handlers.ui.buttons import Action
from handlers.ui.card_layout import style_name
from handlers.ui.catalogue import _
from handlers.ui.messenger import Content
from handlers.ui.picture_buttons import SHARED_ID
from storage.records import Card, Opening, Plan, Request, ToCopy, ToGoOn, ToRefine
from storage.renders import RenderState
from storage.turns import TooLate
from studio import buying, talk, versions
from studio.conversation import Begin, Do, Join, PointToSketch
from studio.refusals import Reason, Refused
from studio.versions import Change, Version


class ForOffer(Purpose):
    """A link or a document that came with no command."""

    kind = "offer"
    is_aside = True


async def draw(visit: MessageVisit) -> None:
    """/draw and /new start a new idea. As a reply to someone's message, that message is the request."""
    opening = Opening()
    if visit.words.command == "draw" and (picture := await visit.picture_replied_to()):
        await visit.studio.require_kept(picture.id)
        opening = Opening(request=Request(photos=(picture.clean_id,)))
    parts = [part_of(visit)] if opening.request.photos else parts_with_quoted(visit)
    if parts[0].text or parts[0].attachment:
        await turns.begin(visit, opening, parts)
    else:
        await visit.store.seats.clear(visit.seat, visit.id)
        await visit.ask(_("What shall I draw?"), opening, _("A fisherman on a winter river"))


async def exact(visit: MessageVisit) -> None:
    question = _("Send the prompt, and I will use it word for word.")
    await turns.begin_or_ask(visit, Opening(aim=ToCopy()), part_of(visit, with_quoted=not visit.text), question)


async def describe(visit: MessageVisit) -> None:
    """Any message that is no command. It answers a question, refines a card, or goes on from the current draft."""
    if SHARED_ID.fullmatch(visit.text):  # what Share put in the box, sent in place of the picture that it offered
        raise Notice(_("To share it, press Share again, and tap the picture that appears above the box."))
    match step := await meaning.next_step(visit):
        case Begin(opening, with_file):
            await turns.begin(visit, opening, parts_with_quoted(visit) if with_file else part_of(visit), may_talk=True)
        case Join(turn_id):
            try:
                await turns.join(visit, turn_id, part_of(visit))
            except TooLate:
                await describe(visit)
        case Do.START_AFRESH:
            await draw(visit)
        case Do.OFFER_A_COVER:
            await turns.begin(visit, ForOffer().opening(), part_of(visit), may_talk=True)
        case Do.POINT_TO_APPROVE:
            await _point_to_approve(visit)
        case PointToSketch(number):
            raise Notice(_("To have sketch {number}, press its button under the sheet.").format(number=number))
        case Do.POINT_TO_RETRY:
            raise Notice(_("To try that again, press Retry on that message."))
        case Do.REFUSE:
            raise unusable()
        case _:
            assert_never(step)


async def offer_a_cover(job: Job) -> None:
    await drafts.answer(job, await talk.offer_a_cover(job, _("Shall I find cover ideas for this, or illustrate it?")))


async def ask_for_change(visit: PressVisit) -> None:
    aim = ToGoOn(picture_id) if (picture_id := picture_shown_by(visit.pressed)) else ToRefine()
    await visit.ask(_("What should change?"), replace(await cards.behind(visit), aim=aim), _("Add a full moon"))


async def approve(visit: PressVisit) -> None:
    """Buys a picture of exactly the prompt on that card."""
    draft = await visit.draft()
    async with cards.holding(visit.app, draft, visit.pressed_id) as card:
        if visit.pressed_id and not card:  # it was sent just before a kill
            await visit.store.cards.put(Card(draft.chat_id, visit.pressed_id, draft.id))
        approval = await visit.approval(visit.pressed_id)
        try:
            visit.acknowledge_purchase(await buying.approve(visit.studio, approval, draft, visit.press.number))
        except Refused:
            if card and isinstance(draft.subject, Plan):  # another version of the set may have changed what it lacks
                cards.redraw_when_there_is_room(visit.app, card)
            raise


async def approve_command(visit: MessageVisit) -> None:
    if not visit.answered_draft_id and any(job.is_awaited_by(visit.seat) for job in visit.app.jobs.values()):
        raise Notice(_("The prompt is still being written. Approve it when its card is ready."))
    draft = await visit.draft_in_view()
    if isinstance(draft.subject, Plan) and await buying.is_approved(visit.studio, draft):  # it may have no card
        raise Refused(Reason.ALREADY_APPROVED)
    if visit.answered and button_on(visit.answered, Action.APPROVE):
        card_id: int | None = visit.answered.message_id
    else:
        card_id = await cards.card_to_buy_from(visit, draft)
    async with cards.holding(visit.app, draft, card_id):
        await buying.approve(visit.studio, await visit.approval(card_id or visit.reply_to), draft)


async def cancel(visit: MessageVisit) -> None:
    withdrawn = await buying.withdraw(visit.studio, visit.seat, before=visit.id)
    was_asked = await visit.store.seats.drop_questions(visit.seat)
    was_writing = await turns.cancel(visit)
    was_answering = await visit.app.answers.drop_backlog(visit.seat)
    unsettled, report = await visit.store.renders.unsettled(), []
    begun = {render.purchase_id for render in unsettled if render.state != RenderState.CANCELLED}
    if goes_on := any(render.purchase_id in begun for render in withdrawn):
        report.append(_("The pictures that had not been begun are withdrawn, and cost nothing. The rest will come."))
    elif withdrawn:
        report.append(_("The picture is withdrawn, and cost nothing. You can approve it again."))
    elif was_asked or was_writing or was_answering:
        report.append(_("Cancelled."))
    if not goes_on and any(render.seat == visit.seat and render.state == RenderState.SENT for render in unsettled):
        report.append(_("A picture that is already being painted cannot be called back."))
    if withdrawn or was_asked or was_writing or not visit.is_past_the_cap:
        await visit.say("\n".join(report) or _("There is nothing to cancel."))


async def history(visit: MessageVisit) -> None:
    draft = await visit.draft_in_view()
    line = await visit.store.drafts.line(draft.id)
    painted = await versions.painted_among(visit.store, listed := versions.along(line))
    entries = [_entry(visit, each, is_painted=each.number in painted) for each in listed]
    if later := await versions.gone_back_from(visit.store, line):
        entries.append(_("You came back from version {number}. Undo returns to it.").format(number=later[-1].number))
    sections = {
        _("Versions"): "\n".join(entries),
        _("Intent"): next((each.intent for each in reversed(line) if each.intent), ""),
        _("Prompt"): draft.prompt,
    }
    text = "\n\n".join(f"▸ {title}\n{body}" for title, body in sections.items() if body)
    await visit.say_at_length(text, "history.txt")


def _entry(visit: MessageVisit, version: Version, *, is_painted: bool) -> str:
    draft = version.draft
    changes = {
        Change.WORDS: draft.text,
        Change.SHAPE: draft.ratio,
        Change.STYLE: style_name(visit.studio.styles[draft.style]),
        Change.REPAINT: _("Repaint"),
        Change.SIZE: _("Large"),
        Change.MODEL: card_layout.model_name(draft.model),
        Change.LETTERING: card_layout.lettering(draft.lettering).replace("\n", " · ") or _("No lettering"),
    }
    return f"{version.number}. {changes[version.change]}" + (f" · {_('✓ Painted')}" if is_painted else "")


async def _point_to_approve(visit: MessageVisit) -> None:
    draft = await visit.draft_in_view()
    if await buying.is_approved(visit.studio, draft):
        text = _("Good. Tell me if anything should change, or describe another picture.")
    else:
        text = _("Good. Press Approve on this card when you want it painted, or tell me what to change.")
    card_id = await visit.store.cards.message_of(draft.id, visit.answered.message_id if visit.answered else None)
    sent = await visit.app.messenger.send(replace(visit.address, reply_to=card_id or visit.reply_to), Content(text))
    await visit.store.seats.add_question(visit.seat, sent.message_id, Opening(parent_id=draft.id, card_id=card_id))
