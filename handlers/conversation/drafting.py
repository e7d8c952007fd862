"""Works out what a turn's draft takes from its opening, its parent and the chat's defaults."""

from dataclasses import dataclass, replace

from handlers.context.job import Job
from handlers.context.notice import Gone, Notice
from handlers.ui.catalogue import _
from handlers.ui.ratios import DEFAULT_RATIO
from prompts import messages
from prompts.messages import Messages, Recap
from prompts.styles import DEFAULT_STYLE, NO_STYLE
from storage.records import Draft, Opening
from storage.store import Store

REFERENCE_PHOTOS = 16

# What the opening of a prompt's turn may hold in its subject.
EXACT = "exact"  # the request is the prompt
SERIES = "series"  # the prompt of the picture that this one follows
RETOUCHES = "retouches"  # what the picture to be retouched shows
PHOTOS = "photos"  # pictures that came before the words


async def recap_of(store: Store, draft: Draft) -> Recap:
    lineage = await store.drafts.lineage(draft)
    return Recap(lineage.first_request, lineage.intent, lineage.requests_since, draft.prompt)


@dataclass(frozen=True)
class Brief:
    job: Job
    parent: Draft | None
    style: str
    ratio: str
    picture_ids: list[int]
    retouches: str | None
    is_exact: bool

    async def messages(self) -> Messages:
        job, parent = self.job, self.parent
        if self.retouches:
            amended = parent.prompt if parent and RETOUCHES not in job.opening.subject else ""
            return messages.write_retouch(self.retouches[: messages.RECAP_LENGTH], amended, job.request.text)
        return messages.write_prompt(
            job.app.styles[self.style].description,
            await recap_of(job.store, parent) if parent else Recap(),
            job.request.text,
            series=job.opening.subject.get(SERIES, ""),
            photos=len(self.picture_ids),
        )

    def draft(self, prompt: str) -> Draft:
        job, parent = self.job, self.parent
        return Draft(
            id=job.turn.id,
            **vars(job.seat),
            turn_id=job.turn.id,
            parent_id=parent.id if parent else None,
            root_id=parent.root_id if parent else job.turn.id,
            depth=(parent.depth if parent else 0) + bool(job.request.text),
            request=job.request.text,
            heard=job.request.heard or None,
            prompt=prompt,
            style=self.style,
            ratio=self.ratio,
            language=job.language,
            exact=self.is_exact,
            picture_ids=self.picture_ids,
            retouches=self.retouches,
        )

    def opening_with_photos(self) -> Opening:
        """For the words that are still to come."""
        opening = self.job.opening
        photos = [*opening.subject.get(PHOTOS, []), *self.job.request.picture_ids]
        return replace(opening, subject=opening.subject | {PHOTOS: photos})


async def brief_for(job: Job) -> Brief:
    opening, parent = job.opening, None
    if opening.parent_id and not (parent := await job.store.drafts.get(job.seat.chat_id, opening.parent_id)):
        raise Gone
    is_exact = bool(opening.subject.get(EXACT))
    inherited = parent.picture_ids if parent and RETOUCHES not in opening.subject else []
    picture_ids = [*inherited, *opening.subject.get(PHOTOS, []), *job.request.picture_ids]
    if len(picture_ids) > REFERENCE_PHOTOS:
        raise Notice(_("That is over the limit of 16 reference photos for one picture."))
    return Brief(
        job=job,
        parent=parent,
        style=NO_STYLE if is_exact else opening.style or (parent or job.chat).style or DEFAULT_STYLE,
        ratio=opening.ratio or (parent or job.chat).ratio or DEFAULT_RATIO,
        picture_ids=picture_ids,
        retouches=opening.subject.get(RETOUCHES) or (parent.retouches if parent else None),
        is_exact=is_exact,
    )
