"""From a turn's words to a draft: calls the writer, does what its tags ask, and adds the translation and the intent."""

import logging
import re
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace

from prompts import messages, tags, writer
from prompts.messages import SUMMARY_LENGTH, Messages
from prompts.structures import Ideas
from prompts.styles import STYLE_LENGTH
from prompts.tags import Tagged
from providers.faults import Cause, Fault, Service
from storage.records import Draft, Opening, Plan, Prompt, Request, Retouch, ToCopy, ToFollow, ToGoOn
from studio import articles, drafting, language, sets, talk
from studio.drafting import NextDraft
from studio.jobs import OnText, StudioJob
from studio.ratios import RATIOS, as_ratio
from studio.refusals import Reason, Refused
from studio.talk import Answer, Talk

log = logging.getLogger(__name__)

ARTICLE_LENGTH = 1_500  # its title and its opening

Preview = Callable[[Callable[[], Tagged]], None]  # is given a way to read the reply so far, for when it has room


@dataclass(frozen=True)
class Wording:
    """The caller's own words, for the writer to use and for a draft to carry."""

    buttons: Mapping[str, str] = field(default_factory=dict)  # by their English names, where the person sees others
    cannot_retouch: str = ""
    repaints_the_set: str = ""


@dataclass(frozen=True)
class NeedsWords:
    """Only photos have come."""

    next_words: Opening


async def write(job: StudioJob, wording: Wording, preview: Preview | None = None) -> Draft | Talk | NeedsWords:
    """Stores the draft or the answer, and closes the turn. After a restart, it gives what was stored."""
    if draft := await job.stored_draft():
        return draft
    async with nullcontext() if isinstance(job.opening.aim, ToCopy) else job.studio.writing_slots:
        coming = await drafting.next_draft(job)
        held = replace(job.opening, request=job.waiting.then(Request(photos=job.latest.photos)))
        if job.turn.parts[0].attachment and job.request.photos and not job.request.text:  # and not begun by a button
            return NeedsWords(held)
        recent = await talk.recent(job, coming.parent)
        stored = Answer.model_validate(job.turn.outcome) if job.turn.outcome else None
        written = stored or await _Writer(job, wording, recent, preview).result_of(coming)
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
    is_new_idea: bool = False  # by the writer's own word

    async def result_of(self, coming: NextDraft) -> Draft | Answer:
        if coming.parent and isinstance(plan := coming.parent.subject, Plan):
            if revised := await sets.revise(coming, plan):
                is_painted = await self.job.store.ledger.painted_pages(coming.parent.id)
                return replace(revised, say=self.wording.repaints_the_set if is_painted else None)
            coming = coming.as_new_idea(coming.brought)
        coming = await coming.with_characters()
        if isinstance(coming.subject, Prompt) and coming.subject.is_exact:
            if not (prompt := tags.without_control_tags(coming.request.text)):
                raise Refused(Reason.NO_WORDS)
            return coming.written(prompt)
        reply = self._followable(await self._ask(coming), coming)
        coming = await (await self._follow(reply, coming)).with_characters()
        if not reply.prompt and self._needs_a_prompt(reply, coming):
            second = await self._ask(coming, after=reply)
            if not second.prompt or (second.is_retouch and not isinstance(coming.subject, Retouch)):
                raise Fault(Service.CHAT, Cause.MALFORMED)
            reply = replace(reply, prompt=second.prompt, say=reply.say or second.say)
        return self._made_of(reply, coming)

    def _made_of(self, reply: Tagged, coming: NextDraft) -> Draft | Answer:
        job, aim = self.job, self.job.opening.aim
        if reply.prompt:
            meant_a_picture = isinstance(aim, ToGoOn) and aim.picture_id and not self.is_new_idea
            caveat = self.wording.cannot_retouch if meant_a_picture and not job.studio.rules.can.edits else ""
            say = f"{reply.say} {caveat}".strip()
            return replace(coming.written(reply.prompt), say=say or None, offers=reply.offers)
        if coming.parent and (reply.ratio or reply.back):
            same = drafting.variant(coming.parent, job.turn.id, job.seat, coming.request.ratio)
            request = replace(same.request, heard=job.request.heard)
            return replace(same, request=request, say=reply.say or None, left_id=coming.left_id)
        if self._may_talk(coming) and (reply.say or reply.offers):
            said, offers = job.latest.text[: writer.EXCHANGE_LENGTH], list(reply.offers)
            return Answer(said=said, say=reply.say, offers=offers, draft_id=job.opening.parent_id, ratio=reply.ratio)
        raise Fault(Service.CHAT, Cause.MALFORMED)

    def _may_talk(self, coming: NextDraft) -> bool:
        return self.job.turn.may_talk and self.job.opening.is_for_a_prompt and isinstance(coming.subject, Prompt)

    def _needs_a_prompt(self, reply: Tagged, coming: NextDraft) -> bool:
        """An old prompt cannot show a new style, nor a photo, a failed request or a button's words."""
        brings_more = coming.brought.photos or self.job.waiting.text or not self._may_talk(coming)
        return bool(reply.style or (coming.parent and (reply.ratio or reply.back) and brings_more))

    async def _ask(self, coming: NextDraft, after: Tagged | None = None) -> Tagged:
        """`after` is a reply that lacked its prompt."""

        def on_text(so_far: str) -> None:
            def read() -> Tagged:
                reply = tags.read_so_far(so_far)
                return replace(reply, say=after.say) if after and after.say else reply

            if self.preview:
                self.preview(read)

        call = await self._messages(coming, wants_prompt=bool(after) or not self._may_talk(coming))
        return tags.read(await self.job.complete(call, on_text if self.preview else None))

    async def _messages(self, coming: NextDraft, *, wants_prompt: bool) -> Messages:
        """The history follows what never changes and grows only at its end, so that hosts can cache it."""
        job, request, parent, waiting_edit = self.job, coming.request, coming.parent, coming.waiting_edit
        if isinstance(coming.subject, Retouch):
            shows = coming.subject.shows[:SUMMARY_LENGTH]
            return messages.call(
                "retoucher", picture=shows, previous_instruction=waiting_edit, new_request=request.text
            )
        history = [writer.Entry(each.text, each.exchange, each.style) for each in coming.line if each.text]
        styles = (f"{each.key} ({each.name}): {each.description or 'No set manner.'}" for each in job.studio.styles)
        article = await articles.remembered(job, request.article_id) if parent else ""  # a concept needs none
        picture = "Painted, and it can be retouched." if coming.retouchable else "None to retouch."
        if waiting_edit:
            picture += f" This retouch of it awaits approval: {waiting_edit}"
        return messages.call(
            "writer",
            styles="\n".join(styles),
            ratios=", ".join(RATIOS),
            history=writer.numbered(history),
            intent=next((each.intent for each in reversed(coming.line) if each.intent), "")[:SUMMARY_LENGTH],
            current_style=request.style,
            current_ratio=request.ratio,
            series=job.opening.aim.scene if isinstance(job.opening.aim, ToFollow) and not self.is_new_idea else "",
            article=article[:ARTICLE_LENGTH],
            characters=", ".join(request.characters),
            reference_photos=str(len(request.photos) or ""),
            previous_prompt=parent.scene if parent else "",
            picture=picture if parent else "",
            exchanges="" if self.is_new_idea else "\n\n".join(self.recent.exchanges),
            language=job.language_name,
            button_labels=", ".join(f"{name} = {label}" for name, label in self.wording.buttons.items()),
            failed_request="" if self.is_new_idea else job.waiting.text,
            new_request=job.latest.text,
            wanted="A prompt. Words alone will not do this time." if wants_prompt else "",
        )

    def _followable(self, reply: Tagged, coming: NextDraft) -> Tagged:
        """The reply with only the tags that can be followed, each spelled as the studio spells it."""
        if not coming.request.text:  # a button has said what is wanted
            return Tagged(prompt=reply.prompt, say=reply.say, is_retouch=reply.is_retouch)
        ratio = as_ratio(reply.ratio) if as_ratio(reply.ratio) in RATIOS else ""
        if isinstance(coming.subject, Retouch):  # the retoucher was offered no tags
            return Tagged(prompt=reply.prompt, say=reply.say, ratio=ratio)
        style = self.job.studio.styles.named(reply.style) if len(reply.style) <= STYLE_LENGTH else ""
        is_retouch = reply.is_retouch and bool(reply.prompt)
        has_news = bool(self.job.latest.text and (reply.prompt or style))
        is_new = reply.is_new and has_news and not (is_retouch and coming.retouchable)
        offered = ("cover", "illustrate", *(("ideas", "sketches") if coming.parent else ()))
        return replace(
            reply,
            ratio=ratio,
            style=style,
            back="" if is_new else _earlier_request(reply, coming.parent),
            offers=tuple(name for name in reply.offers if name in offered),
            is_new=is_new,
            is_retouch=is_retouch,
        )

    async def _follow(self, reply: Tagged, coming: NextDraft) -> NextDraft:
        job = self.job
        if reply.is_new:  # which leaves behind a series, and a request that failed
            self.is_new_idea = True
            photos = () if isinstance(job.opening.aim, ToFollow) else job.opening.request.photos
            coming = coming.as_new_idea(Request(photos=photos).then(job.latest))
        elif reply.back and coming.parent:
            earlier = [each.id for each in coming.line if each.text][int(reply.back) - 1]
            coming = replace(await drafting.going_on_from(job, earlier), left_id=coming.parent.id)
        if reply.is_retouch:
            if not coming.retouchable:  # the text is an instruction, which must not be painted as a prompt
                raise Fault(Service.CHAT, Cause.MALFORMED)
            coming = coming.as_retouch(coming.retouchable)
        return replace(coming, request=coming.request.then(Request(style=reply.style, ratio=reply.ratio)))


def _earlier_request(reply: Tagged, parent: Draft | None) -> str:
    number, latest = re.fullmatch(r"\D*(\d{1,6})\D*", reply.back), parent.depth if parent else 0
    if not number or (reply.prompt and int(number[1]) == latest):  # which is where a prompt goes on from anyway
        return ""
    return number[1] if 1 <= int(number[1]) <= latest else ""


def wants_a_translation(draft: Draft) -> bool:
    is_the_writers = draft.subject != Prompt(is_exact=True) and not isinstance(draft.subject, Plan)
    return is_the_writers and draft.language != language.ENGLISH


async def translate(job: StudioJob, draft: Draft, on_text: OnText | None = None) -> str:
    """Stores it too. It is empty if it failed."""
    if draft.translation is not None:
        return draft.translation
    call = messages.call("translator", language=language.english_name(draft.language), prompt=draft.prompt)
    try:
        translation = tags.without_tags(await job.complete(call, on_text, purpose="translation"))
    except Fault as fault:
        log.warning("A translation failed: %s", fault)
        translation = ""
    await job.store.drafts.set_translation(draft.turn_id, translation)
    return translation


def wants_an_intent(draft: Draft) -> bool:
    return draft.depth > 1 and bool(draft.request.text) and not draft.intent and not isinstance(draft.subject, Plan)


async def rewrite_intent(job: StudioJob, draft: Draft) -> None:
    call = messages.rewrite_intent(*await job.store.drafts.summary(draft.id))
    try:
        intent = tags.without_tags(await job.complete(call, purpose="intent"))
    except Fault as fault:
        log.warning("An intent was not rewritten: %s", fault)  # the next turn uses the last good one
        return
    if intent:
        await job.store.drafts.set_intent(draft.id, intent)


async def suggest_ideas(job: StudioJob) -> Ideas:
    """One question about what the requests behind the opening's draft leave open."""
    draft = await job.studio.draft(job.seat.chat_id, job.opening.parent_id)
    intent, since = await job.store.drafts.summary(draft.id)
    return await job.structure(Ideas, messages.suggest_ideas(intent, since, draft.scene, job.language_name))
