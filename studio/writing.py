"""From a turn's words to a draft: calls the writer, and does what its tags ask."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace

from prompts import tags, writer
from prompts.structures import Remarks
from prompts.tags import Tagged
from providers.faults import Cause, Fault, Service
from storage.records import (
    BESIDE,
    NO_DRAFT,
    Draft,
    Opening,
    Prompt,
    Request,
    Retouch,
    ToCopy,
    ToFollow,
    ToGoOn,
    ToLetter,
    ToRetouch,
)
from studio import drafting, lettering, mending, model_input, planning, sets, talk, versions
from studio.drafting import NextDraft
from studio.following import Wording, as_tags, draft_to_go_back_to, followable, remark_on
from studio.jobs import StudioJob
from studio.refusals import Reason, Refused
from studio.sets import PageNow, SetNow
from studio.talk import Answer, Talk
from studio.words import says_never_mind, says_off

Preview = Callable[[Callable[[], Tagged]], None]  # is given a way to read the reply so far, for when it has room


@dataclass(frozen=True)
class NeedsWords:
    """Only photos have come."""

    next_words: Opening


async def write(
    job: StudioJob, wording: Wording, preview: Preview | None = None, remarks: Remarks | None = None
) -> Draft | Talk | NeedsWords:
    """Stores the draft or the answer, and closes the turn. After a restart, it gives what was stored.

    `remarks` are what a call for concepts, a plan or Ideas has made of the words, in place of those.
    """
    if draft := await job.stored_draft():
        return draft
    async with nullcontext() if isinstance(job.opening.aim, ToCopy | ToLetter) else job.studio.writing_slots:
        coming = await drafting.next_draft(job)
        held = replace(job.opening, request=job.waiting.then(Request(photos=job.latest.photos)))
        if job.request.photos and not job.request.text and job.turn.parts[0].attachment and not remarks:
            return NeedsWords(held)
        if job.opening.aside:  # such as Ideas, which takes no words
            held = Opening(parent_id=held.parent_id, card_id=held.card_id)
        recent = await talk.recent(job, coming.parent)
        writing = _Writer(job, wording, recent, preview, may_talk=job.turn.may_talk or bool(remarks))
        written = talk.answer_of(job.turn) or await writing.result_of(coming, remarks)
    if isinstance(written, Answer):
        return await talk.close_with(job, written, held, recent.idea_id)
    if written.request.text:
        written = replace(written, request=replace(written.request, exchange=recent.answered))
    await job.close(written)
    return written


@dataclass
class _Writer:
    job: StudioJob
    wording: Wording
    recent: talk.Recent
    preview: Preview | None
    may_talk: bool
    is_new_idea: bool = False  # by a model's own word

    async def result_of(self, coming: NextDraft, remarks: Remarks | None) -> Draft | Answer:
        if isinstance(self.job.opening.aim, ToLetter) and not coming.brought.photos:
            return await self._as_typed(coming)
        coming = await coming.with_characters()
        if isinstance(coming.subject, Prompt) and coming.subject.is_exact:
            if not (prompt := tags.without_control_tags(coming.request.text)):
                raise Refused(Reason.NO_WORDS)
            return replace(coming.written(prompt), say=remark_on(coming, "", self.wording))
        if coming.plan and not remarks:
            revised = await self._revised(coming)
            if isinstance(revised, Draft):
                return revised
            remarks = revised
        reply, coming = await self._first_reply(coming, remarks)
        in_a_set = await sets.with_the_page(self.job.store, coming.parent) if coming.parent else None
        if in_a_set and reply.is_elsewhere and not reply.prompt and not remarks:
            return await self.result_of(await drafting.going_on_from(self.job, in_a_set[0].draft.id), None)
        reply = followable(reply, self.job.studio.styles, self.wording, coming, is_a_page=bool(in_a_set))
        if in_a_set and reply.caption and (captioned := await self._captioned(reply, *in_a_set)):
            return captioned
        if self._is_talk(reply, coming, is_for_later=bool(remarks and not remarks.elsewhere)):
            return self._answer(reply, coming)
        coming = await (await self._follow(reply, coming)).with_characters()
        if not reply.prompt and self._needs_a_prompt(reply, coming):
            return await self._written_after(reply, coming)
        return await self._draft_of(reply, coming)

    async def _as_typed(self, coming: NextDraft) -> Draft | Answer:
        """For /text, Text and Move, which call no model."""
        words = self.job.latest.text
        if self.may_talk and says_never_mind(words):
            return self._answer(Tagged(say=self.wording.nothing_changed), coming)
        if words:
            reply = Tagged(title="", inscription="", seal="") if says_off(words) else Tagged(title=words)
            return await self._with_the_same_prompt(reply, await self._with_lettering(reply, coming))
        if not (before := coming.request.lettering):
            raise Refused(Reason.GONE)
        moved = replace(coming.request, lettering=replace(before, moves=before.moves + 1))
        return await self._with_the_same_prompt(Tagged(), replace(coming, request=moved))

    async def _revised(self, coming: NextDraft) -> Draft | Remarks:
        job, plan = self.job, coming.parent
        revised = await planning.revise(coming, self.wording, coming.request.text, may_talk=self.may_talk)
        if isinstance(revised, Draft) or not (plan and revised.undo) or revised.back or revised.style or revised.ratio:
            return revised
        if not (earlier := await mending.undo_in_words(job.studio, plan, job.turn.id)):
            return revised
        same = drafting.variant(earlier, job.turn.id, job.seat, earlier.request.ratio)
        return replace(same, left_id=earlier.undo_id or NO_DRAFT, say=as_tags(revised).say or None)

    async def _captioned(self, reply: Tagged, now: SetNow, page: PageNow) -> Draft | None:
        """None if the picture is to change too. The set's new version is then stored beside the picture's draft."""
        job = self.job
        if not (reply.prompt or reply.ratio or reply.style or reply.goes_back or reply.letters):
            return replace(
                await planning.with_caption(job, now, page, reply.caption, job.turn.id), say=reply.say or None
            )
        await job.store.drafts.put(await planning.with_caption(job, now, page, reply.caption, job.turn.id + BESIDE))
        return None

    async def _first_reply(self, coming: NextDraft, remarks: Remarks | None) -> tuple[Tagged, NextDraft]:
        """An open question is only a hint, so words that turn out not to answer it go to the writer."""
        if remarks:
            return await self._for_a_new_idea(coming) if remarks.elsewhere else (as_tags(remarks), coming)
        reply = await self._ask(coming)
        is_an_instruction = reply.prompt and not (reply.is_new or reply.is_elsewhere or reply.goes_back or reply.style)
        if not isinstance(coming.subject, Retouch) or is_an_instruction:
            return reply, coming
        whole = await (await drafting.going_on_from(self.job, self.job.opening.parent_id)).with_characters()
        if reply.is_new and not reply.prompt:
            return await self._for_a_new_idea(whole)
        return (await self._ask(whole) if reply.is_elsewhere else reply), whole

    async def _for_a_new_idea(self, left: NextDraft) -> tuple[Tagged, NextDraft]:
        coming = await self._as_new_idea(left).with_characters()
        reply = await self._ask(coming)
        return reply, (left if left.parent and reply.back.strip("0") else coming)  # a number is one of its versions

    def _is_talk(self, reply: Tagged, coming: NextDraft, *, is_for_later: bool) -> bool:
        """A shape or a style waits for the next draft if there is none, or if it is meant for what is offered."""
        if reply.prompt or reply.goes_back or not self.may_talk:
            return False
        if {"cover", "illustrate"} & {*reply.offers} or (is_for_later and not coming.parent):
            return True
        changes_the_draft = reply.style or reply.letters or (reply.ratio and coming.parent and not reply.is_new)
        return not changes_the_draft and bool(reply.say or reply.offers)

    def _answer(self, reply: Tagged, coming: NextDraft) -> Answer:
        job, kept = self.job, coming.request if reply.is_new and not reply.offers else Request()
        look = filter(None, [reply.style and self.wording.name_of(job.studio.styles[reply.style]), reply.ratio])
        return Answer(
            said=job.latest.text[: writer.EXCHANGE_LENGTH],
            say=reply.say or ("" if reply.offers else f"✓ {' · '.join(look)}"),
            offers=list(reply.offers),
            draft_id=job.opening.parent_id,
            ratio=reply.ratio or kept.ratio,
            style=reply.style or kept.style,
            is_new=reply.is_new,
        )

    async def _follow(self, reply: Tagged, coming: NextDraft) -> NextDraft:
        if reply.is_new:
            coming = self._as_new_idea(coming)
        elif reply.goes_back:
            changes_nothing = not (reply.prompt or reply.ratio or self._needs_a_prompt(reply, coming))
            coming = await _gone_back(reply, coming, as_it_was=changes_nothing)
            if reply.prompt and coming.plan:
                coming = self._as_new_idea(coming)
        if reply.is_retouch and not isinstance(coming.subject, Retouch):
            if not coming.retouchable:  # the text is an instruction, which must not be painted as a prompt
                raise Fault(Service.CHAT, Cause.MALFORMED)
            coming = coming.as_retouch(coming.retouchable)
        request = coming.request.then(Request(style=reply.style, ratio=reply.ratio))
        if reply.style and coming.parent:
            request = replace(request, look_id=None)
        return await self._with_lettering(reply, replace(coming, request=request))

    async def _with_lettering(self, reply: Tagged, coming: NextDraft) -> NextDraft:
        if not reply.letters:
            return coming
        if coming.plan:
            raise Refused(Reason.NOTHING_TO_LETTER)
        words = await lettering.changed(self.job.studio, self.job.seat, coming.request.lettering, reply)
        return replace(coming, request=replace(coming.request, lettering=words))

    def _as_new_idea(self, coming: NextDraft) -> NextDraft:
        """Which leaves behind a series, an article, and a request that failed."""
        job, self.is_new_idea = self.job, True
        photos = () if isinstance(job.opening.aim, ToFollow) else job.opening.request.photos
        return coming.as_new_idea(Request(photos=photos).then(job.latest))

    def _needs_a_prompt(self, reply: Tagged, coming: NextDraft) -> bool:
        """An old prompt cannot show a new style, nor a photo, a failed request or a button's words."""
        brings_more = coming.brought.photos or self.job.waiting.text or not self.may_talk
        is_a_return = coming.parent and (reply.ratio or reply.goes_back)
        letters_too_little = reply.letters and (coming.brought.photos or not coming.parent)
        return bool(reply.style or reply.is_new or (is_a_return and brings_more) or letters_too_little)

    async def _written_after(self, reply: Tagged, coming: NextDraft) -> Draft:
        """By a second call, for a reply that lacked its prompt."""
        if coming.plan:
            revised = await planning.revise(coming, self.wording, self.job.waiting.text, may_talk=False)
            assert isinstance(revised, Draft)
            return replace(revised, say=revised.say or reply.say or None)
        second = await self._ask(coming, after=reply)
        if not second.prompt or second.is_retouch:
            raise Fault(Service.CHAT, Cause.MALFORMED)
        coming = coming if reply.letters else await self._with_lettering(second, coming)
        return await self._draft_of(replace(reply, prompt=second.prompt, say=reply.say or second.say), coming)

    @property
    def _replied_to(self) -> int | None:
        aim = self.job.opening.aim
        return aim.picture_id if isinstance(aim, ToGoOn | ToRetouch | ToLetter) and not self.is_new_idea else None

    async def _draft_of(self, reply: Tagged, coming: NextDraft) -> Draft:
        if reply.prompt:
            caveat = self.wording.cannot_retouch if self._replied_to and not coming.rules.can.edits else ""
            say = remark_on(coming, f"{reply.say} {caveat}".strip(), self.wording)
            prompt = lettering.without_its_words(reply.prompt, coming.request.lettering)
            return replace(coming.written(prompt), say=say, offers=reply.offers)
        if not (reply.ratio or reply.goes_back or reply.letters):
            raise Fault(Service.CHAT, Cause.MALFORMED)
        return await self._with_the_same_prompt(reply, coming)

    async def _with_the_same_prompt(self, reply: Tagged, coming: NextDraft) -> Draft:
        """In another shape, with other lettering, or as an earlier version."""
        job, words = self.job, coming.request.lettering
        if not (parent := coming.parent):
            raise Fault(Service.CHAT, Cause.MALFORMED)
        same = drafting.variant(parent, job.turn.id, job.seat, coming.request.ratio)
        keeps_the_shape = same.request.ratio == parent.request.ratio
        is_no_step = keeps_the_shape and not reply.goes_back and words == parent.request.lettering
        picture_id = self._replied_to if parent.id == job.opening.parent_id else None
        if reply.letters and not picture_id and (shown := (await versions.bought_for(job.store, parent)).to_show):
            picture_id = shown.id
        return replace(
            same,
            request=replace(same.request, heard=job.request.heard, lettering=words),
            say=reply.say or None,
            subject=parent.subject if keeps_the_shape else same.subject,
            left_id=(parent.undo_id or NO_DRAFT) if is_no_step else coming.left_id,
            picture_id=picture_id or same.picture_id,
        )

    async def _ask(self, coming: NextDraft, after: Tagged | None = None) -> Tagged:
        """`after` is a reply that lacked its prompt."""

        def on_text(so_far: str) -> None:
            def read() -> Tagged:
                reply = tags.read_so_far(so_far)
                return replace(reply, say=after.say) if after and after.say else reply

            if self.preview:
                self.preview(read)

        call = await model_input.for_the_writer(
            coming,
            buttons=self.wording.buttons,
            exchanges=() if self.is_new_idea else self.recent.exchanges,
            is_new_idea=self.is_new_idea,
            wants_a_prompt=bool(after) or not self.may_talk,
        )
        return tags.read(await self.job.complete(call, on_text if self.preview else None))


async def _gone_back(reply: Tagged, coming: NextDraft, *, as_it_was: bool) -> NextDraft:
    """Undo then returns to where the person was. After an undo it goes further back instead, as on the button."""
    left, earlier = coming.parent, await drafting.going_on_from(coming.job, draft_to_go_back_to(reply, coming))
    assert earlier.parent
    parent, request, seat = earlier.parent, earlier.request, coming.job.seat
    usual = coming.job.studio.rules_in(seat.chat_id).name
    is_free = as_it_was and bool((await versions.bought_for(coming.job.store, parent)).to_show)
    if not seat.is_private and request.model != usual and not is_free:  # in a group, only the button chooses another
        parent = replace(parent, request=replace(parent.request, model=coming.request.model))
        request = request.then(Request(model=coming.request.model))
    if left and left.picture_id and left.turn_id == parent.turn_id:  # of several, the one that they are at
        parent = replace(parent, picture_id=left.picture_id)
    earlier = replace(earlier, parent=parent, request=request)
    if left and (reply.prompt or (reply.back and left.id != parent.id)):
        return replace(earlier, left_id=left.id)
    return replace(earlier, left_id=parent.undo_id or NO_DRAFT)


async def captioned_beside(job: StudioJob, draft: Draft) -> Draft | None:
    """The version of a set that the same words made, when they changed both a page's picture and its caption."""
    return await job.store.drafts.get(draft.chat_id, draft.id + BESIDE) if draft.request.page_id else None


async def only_letters(job: StudioJob, draft: Draft) -> bool:
    """Whether it changes nothing but the words on a painted picture, and so needs no card."""
    before = (
        await job.store.drafts.get(draft.chat_id, job.opening.parent_id or 0) if draft.turn_id != draft.id else None
    )
    if not before or not versions.paint_alike(before, draft):
        return False
    is_about_words = isinstance(job.opening.aim, ToLetter) or before.request.lettering != draft.request.lettering
    return is_about_words and bool((await versions.bought_for(job.store, draft)).to_show)
