"""How one draft follows from another: what it inherits, what it may retouch, and the versions that need no model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self, assert_never

from prompts.styles import NO_STYLE
from storage.drafts import Ancestor
from storage.records import (
    Draft,
    Enlargement,
    Opening,
    Plan,
    Prompt,
    Request,
    Retouch,
    Seat,
    Subject,
    ToCopy,
    ToFollow,
    ToGoOn,
    ToLetter,
    ToRefine,
    ToRetouch,
)
from storage.renders import Render
from storage.saved import name_key
from studio import characters, looks, versions
from studio.core import Rules, Studio
from studio.jobs import StudioJob
from studio.ratios import DEFAULT_RATIO, RATIOS
from studio.refusals import Reason, Refused
from studio.versions import Version


@dataclass(frozen=True)
class NextDraft:
    """All of a draft that is settled before the model writes its prompt."""

    job: StudioJob
    request: Request
    brought: Request  # as much of that as was not inherited
    subject: Prompt | Retouch = field(default_factory=Prompt)
    parent: Draft | None = None
    line: Sequence[Ancestor] = ()  # from the idea's first draft to the parent
    later: Sequence[Version] = ()  # that the parent went back from
    left_id: int | None = None
    retouchable: Retouch | None = None  # what a retouch would work on
    left_out: Sequence[str] = ()  # characters that it names, and that the host has no room for

    @property
    def rules(self) -> Rules:
        return self.job.studio.rules_of(self.request)

    @property
    def references(self) -> tuple[int, ...]:
        return self.subject.picture_ids if isinstance(self.subject, Retouch) else self.request.photos

    @property
    def plan(self) -> Plan | None:
        """The one that it goes on from."""
        return self.parent.subject if self.parent and isinstance(self.parent.subject, Plan) else None

    @property
    def waiting_edit(self) -> str:
        """The instruction of a retouch that is not yet painted."""
        return self.parent.prompt if self.parent and self.retouchable == self.parent.subject else ""

    def as_retouch(self, picture: Retouch) -> Self:
        picture_ids = tuple(dict.fromkeys(picture.picture_ids + self.brought.photos))
        self.rules.require_references(len(picture_ids))
        return replace(self, subject=replace(picture, picture_ids=picture_ids))

    def as_new_idea(self, brought: Request) -> "NextDraft":
        """Of the idea that it leaves, it keeps the style and the shape."""
        chats = looks.defaults_of(
            self.job.store.chats[chat_id := self.job.seat.chat_id], self.job.studio.rules_in(chat_id)
        )
        is_the_chats = chats.look_id or looks.wanted_by(self.request)  # a look goes with every idea, until it is ended
        manner = chats if is_the_chats else Request(style=self.request.style)
        request = replace(manner, ratio=self.request.ratio, model=chats.model).then(brought)
        return NextDraft(self.job, request, brought, left_id=self.parent.id if self.parent else self.left_id)

    async def with_characters(self) -> Self:
        """Those that the idea has named, as they are saved now, and as far as the host has room."""
        job, subject, request = self.job, self.subject, self.request
        saved = await job.store.characters.of_chat(*job.store.chats.ids_of(job.seat.chat_id))
        names = characters.named_in("\n".join([request.text, *self.brought.wishes]), [each.name for each in saved])
        named = [each for each in saved if each.name in names]
        inherited = [each for name in request.characters for each in saved if name_key(each.name) == name_key(name)]
        wanted, most = list(dict.fromkeys(inherited + named)), self.rules.can.references
        cast = wanted[: max(0, most - len(characters.without_characters(request).photos))]
        if isinstance(subject, Retouch):  # which is sent only those that its own words have named
            picture, *photos = subject.picture_ids
            so_far = [*request.cast.items(), *(self.parent.request.cast.items() if self.parent else ())]
            shown = {each: name_key(name) for name, each in so_far if each in photos}
            portraits = [each.picture_id for each in cast if each in named or name_key(each.name) in shown.values()]
            picture_ids = dict.fromkeys([picture, *(each for each in photos if each not in shown), *portraits])
            subject = replace(subject, picture_ids=tuple(picture_ids)[:most])
        left_out = [each.name for each in named if each not in cast]
        return replace(self, request=characters.with_cast(request, cast), subject=subject, left_out=left_out)

    def written(self, prompt: str, subject: Subject | None = None) -> Draft:
        job, parent, lettering = self.job, self.parent, self.request.lettering
        return Draft(
            id=job.turn.id,
            **vars(replace(job.seat, person_id=job.opening.author_id or job.seat.person_id)),
            turn_id=job.turn.id,
            parent_id=parent.id if parent else None,
            root_id=parent.root_id if parent else job.turn.id,
            left_id=self.left_id,
            depth=(parent.depth if parent else 0) + bool(self.request.text),
            request=replace(self.request, heard=job.request.heard, lettering=lettering and replace(lettering, moves=0)),
            subject=subject or self.subject,
            prompt=prompt,
            language=job.language,
        )


async def next_draft(job: StudioJob) -> NextDraft:
    """The one that the job's opening aims at."""
    coming = await going_on_from(job, job.opening.parent_id)
    match aim := job.opening.aim:
        case ToRetouch(picture_id):
            coming.rules.require_edits()
            picture = Retouch((picture_id,), coming.parent.scene if coming.parent else "")
            return replace(coming, retouchable=None).as_retouch(picture)
        case ToRefine() if coming.retouchable and coming.waiting_edit:
            return coming.as_retouch(coming.retouchable)
        case ToCopy():
            return replace(coming, request=replace(coming.request, style=NO_STYLE), subject=Prompt(is_exact=True))
        case ToGoOn() | ToRefine() | ToFollow() | ToLetter():
            return coming if coming.request.text else replace(coming, retouchable=None)
        case _:
            assert_never(aim)


async def going_on_from(job: StudioJob, parent_id: int | None) -> NextDraft:
    """A whole prompt. Its request is the chat's defaults, then the parent's, and then what the turn brings."""
    studio, opening, chat = job.studio, job.opening, job.store.chats[job.seat.chat_id]
    parent = await studio.draft(job.seat.chat_id, parent_id) if parent_id else None
    defaults = replace(looks.defaults_of(chat, studio.rules_in(chat.chat_id)), ratio=chat.ratio or DEFAULT_RATIO)
    brought = brought_by(job)
    request = (lasting_request(studio, parent) if parent else defaults).then(brought)
    if parent and opening.style:
        request = replace(request, look_id=None)
    if not isinstance(opening.aim, ToRetouch):  # which sends none of the photos that it inherits
        studio.rules_of(request).require_references(len(characters.without_characters(request).photos))
    if not parent:
        return NextDraft(job, request, brought, left_id=job.turn.stood_on)
    replied_to = opening.aim.picture_id if isinstance(opening.aim, ToGoOn) else None
    line, retouchable = await job.store.drafts.line(parent.id), await _retouchable(studio, parent, replied_to)
    later = await versions.gone_back_from(job.store, line)
    return NextDraft(job, request, brought, parent=parent, line=line, later=later, retouchable=retouchable)


def brought_by(job: StudioJob) -> Request:
    """What the turn asks, with all that has waited for its words."""
    return job.waiting.then(job.latest).then(job.opening.look)


def choices_of_look(job: StudioJob) -> dict[str, str]:
    """The parts that let a reply in JSON name a style or a shape."""
    return {"styles": ", ".join(each.key for each in job.studio.styles), "ratios": ", ".join(RATIOS)}


def lasting_request(studio: Studio, draft: Draft) -> Request:
    """What goes on from a draft. The host may have changed since, to one that takes fewer photos."""
    return replace(
        draft.request.without_words, photos=draft.request.photos[: studio.rules_of(draft.request).can.references]
    )


def variant(draft: Draft, new_id: int, seat: Seat, ratio: str) -> Draft:
    """A version with the same prompt, which adds nothing to the history."""
    request = replace(draft.request, text="", exchange=None, ratio=ratio)
    child = replace(draft, id=new_id, **vars(seat), parent_id=draft.id, left_id=None, subject=draft.usual_subject)
    return replace(child, request=request, intent=None, say=None, offers=())


async def reshape(studio: Studio, draft: Draft, new_id: int, seat: Seat, ratio: str) -> Draft:
    await studio.store.drafts.add_variant(reshaped := variant(draft, new_id, seat, ratio))
    return reshaped


async def with_model(studio: Studio, draft: Draft, new_id: int, seat: Seat, rules: Rules) -> Draft:
    """Refuses a model that could not paint it."""
    same = variant(draft, new_id, seat, draft.request.ratio)
    if isinstance(same.subject, Retouch):
        rules.require_edits()
    rules.require_references(len(same.references))
    await studio.store.drafts.add_variant(changed := replace(same, request=replace(same.request, model=rules.name)))
    return changed


async def enlarge(studio: Studio, draft: Draft, picture_id: int, new_id: int, seat: Seat, say: str) -> Draft:
    """A picture has only one such draft, so two taps cannot lead to two purchases."""
    if isinstance(painted := draft.usual_subject, Plan):
        raise Refused(Reason.GONE)
    if not studio.rules_of(draft.request).times_larger(draft.request.ratio):
        raise Refused(Reason.NO_LARGER_SIZE)
    await studio.require_kept(picture_id)
    subject = Enlargement(picture_id, painted)
    if made := next((each for each in await studio.store.drafts.children_of(draft) if each.subject == subject), None):
        return made
    large = replace(variant(draft, new_id, seat, draft.request.ratio), subject=subject, say=say)
    await studio.store.drafts.add_variant(large)
    return large


async def to_retouch(studio: Studio, picture: Render) -> Opening:
    studio.rules_of(Request(model=picture.order.queue)).require_edits()
    await studio.require_kept(picture.id)
    return Opening(parent_id=picture.draft_id, aim=ToRetouch(picture.id))


async def to_follow(studio: Studio, draft: Draft, picture_id: int) -> Opening:
    """For the next scene of a series, which matches the series' first picture."""
    request = await matching_request(studio, draft, draft.request.anchor_id or picture_id)
    return Opening(aim=ToFollow(draft.scene), request=request)


async def matching_request(studio: Studio, draft: Draft, anchor_id: int | None) -> Request:
    """The draft's, for a new idea whose pictures are to match that one."""
    request = replace(lasting_request(studio, draft), anchor_id=anchor_id, page_id=None, lettering=None)
    kept = [each for each in request.photos if await studio.store.pictures.are_kept([each])]
    return replace(request, photos=tuple(kept))


async def last_request(studio: Studio, draft: Draft) -> Request:
    """For a new idea: its last words, the photos that came with them or since, and its style, shape and article."""
    last = [each for each in await studio.store.drafts.line(draft.id) if each.text][-1]
    before = (await studio.draft(draft.chat_id, last.id)).parent_id
    older = (await studio.draft(draft.chat_id, before)).request.photos if before else ()
    request = characters.without_characters(draft.request.without_words)
    photos = tuple(each for each in request.photos if each not in older)
    style = "" if draft.usual_subject == Prompt(is_exact=True) else request.style
    afresh = replace(request, anchor_id=None, page_id=None, lettering=None, model="")
    return replace(afresh, text=last.text, photos=photos, style=style)


async def _retouchable(studio: Studio, draft: Draft, picture_id: int | None) -> Retouch | None:
    """The picture that was replied to, else the version's own, else the one that the draft itself works on."""
    if not studio.rules_of(draft.request).can.edits:
        return None
    painted = [each.id for each in (await versions.bought_for(studio.store, draft)).pictures]
    if isinstance(draft.subject, Enlargement) and not await studio.store.renders.of_draft(draft.id):
        painted = [draft.subject.picture_id]
    if not painted:
        return draft.subject if isinstance(draft.subject, Retouch) else None
    picture_ids = (picture_id if picture_id and picture_id in painted else painted[-1],)
    return Retouch(picture_ids, draft.scene) if await studio.store.pictures.are_kept(picture_ids) else None
