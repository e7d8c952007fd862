"""Works out what a turn's draft takes from its opening, its parent and the chat's defaults."""

from dataclasses import dataclass, replace

from pydantic import Field

from handlers.context.job import Job
from handlers.context.notice import Gone, Notice
from handlers.context.purpose import Purpose
from handlers.ui.catalogue import _
from handlers.ui.ratios import DEFAULT_RATIO
from prompts import messages
from prompts.messages import Messages, Recap
from prompts.styles import DEFAULT_STYLE, NO_STYLE
from storage.records import Draft, Opening
from storage.store import Store

REFERENCE_PHOTOS = 16


class ForPrompt(Purpose):
    kind = Opening.kind
    exact: bool = False  # the request is the prompt
    series: str = ""  # the prompt of the picture that this one follows
    retouches: str = ""  # what the picture to be retouched shows
    photos: list[int] = Field(default=[])  # pictures that came before the words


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
        job, parent, purpose = self.job, self.parent, ForPrompt.of(self.job.opening)
        if self.retouches:
            amended = parent.prompt if parent and not purpose.retouches else ""
            return messages.write_retouch(self.retouches[: messages.RECAP_LENGTH], amended, job.request.text)
        return messages.write_prompt(
            job.app.styles[self.style].description,
            await recap_of(job.store, parent) if parent else Recap(),
            job.request.text,
            series=purpose.series,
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
        photos = [*ForPrompt.of(opening).photos, *self.job.request.picture_ids]
        return replace(opening, subject=opening.subject | {"photos": photos})


async def brief_for(job: Job) -> Brief:
    opening, parent = job.opening, None
    if opening.parent_id and not (parent := await job.store.drafts.get(job.seat.chat_id, opening.parent_id)):
        raise Gone
    purpose = ForPrompt.of(opening)
    inherited = parent.picture_ids if parent and not purpose.retouches else []
    picture_ids = [*inherited, *purpose.photos, *job.request.picture_ids]
    if len(picture_ids) > REFERENCE_PHOTOS:
        raise Notice(
            _("That is over the limit of {count} reference photos for one picture.").format(count=REFERENCE_PHOTOS)
        )
    return Brief(
        job=job,
        parent=parent,
        style=NO_STYLE if purpose.exact else opening.style or (parent or job.chat).style or DEFAULT_STYLE,
        ratio=opening.ratio or (parent or job.chat).ratio or DEFAULT_RATIO,
        picture_ids=picture_ids,
        retouches=purpose.retouches or (parent.retouches if parent else None),
        is_exact=purpose.exact,
    )
