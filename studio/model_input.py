"""What the writer, the intent and the check are told of an idea, so that each knows what the others do."""

from collections.abc import Mapping, Sequence

from prompts import messages, writer
from prompts.messages import SUMMARY_LENGTH, Messages
from storage.drafts import Ancestor
from storage.records import Lettering, Request, Retouch, ToFollow
from storage.store import Store
from studio import articles, looks, sets, versions
from studio.drafting import NextDraft
from studio.ratios import RATIOS


async def for_the_writer(
    coming: NextDraft, *, buttons: Mapping[str, str], exchanges: Sequence[str], is_new_idea: bool, wants_a_prompt: bool
) -> Messages:
    """The history follows what never changes and grows only at its end, so that hosts can cache it."""
    job, request, parent, aim = coming.job, coming.request, coming.parent, coming.job.opening.aim
    wanted = "A prompt. Words alone will not do this time." if wants_a_prompt else ""
    if isinstance(retouch := coming.subject, Retouch):
        names = request.names_by_portrait
        return messages.call(
            "retoucher",
            picture=retouch.shows[:SUMMARY_LENGTH],
            previous_instruction=coming.waiting_edit,
            reference_photos=str(len(retouch.picture_ids) - 1 or ""),
            characters=", ".join(names[each] for each in retouch.picture_ids[1:] if each in names),
            language=job.language_name,
            new_request=request.text,
            wanted=wanted.replace("A prompt", "An instruction"),
        )
    styles = (f"{each.key} ({each.name}): {each.description or 'No set manner.'}" for each in job.studio.styles)
    before = "0. (The picture before this one.)\n" if coming.line and coming.line[0].left_id else ""
    after = f"\n(They came back from version {coming.later[-1].number}.)" if coming.later else ""
    painted = await versions.painted_among(job.store, versions.along(coming.line)) if parent else []
    is_painted = bool(painted) and painted[-1] == len(versions.along(coming.line))
    picture = (
        "Painted, and it can be retouched."
        if coming.retouchable
        else "Painted, but it cannot be retouched."
        if is_painted
        else "None to retouch."
    )
    if coming.waiting_edit:
        picture += f" This retouch of it awaits approval: {coming.waiting_edit}"
    page = await sets.with_the_page(job.store, parent) if parent else None
    return messages.call(
        "writer",
        styles="\n".join(styles),
        ratios=", ".join(RATIOS),
        history=before + writer.numbered(versions.for_a_model(coming.line)) + after,
        painted=", ".join(map(str, painted)),
        **await facts_of(job.store, job.seat.chat_id, request, coming.line),
        current_style=request.style,
        current_ratio=request.ratio,
        series=aim.scene if isinstance(aim, ToFollow) and not is_new_idea else "",
        reference_photos=str(len(request.photos) or ""),
        previous_prompt=parent.scene if parent else "",
        picture=picture if parent else "",
        lettering=_described(request.lettering or Lettering(), await job.store.seals.of(job.seat)),
        look="Yes." if looks.wanted_by(request) else "",
        page=f"Page {page[1].number} of {len(page[0].pages)}. Its caption: {page[1].page.caption}" if page else "",
        exchanges="\n\n".join(exchanges),
        language=job.language_name,
        button_labels=", ".join(f"{name} = {label}" for name, label in buttons.items()),
        failed_request="" if is_new_idea else job.waiting.text,
        new_request=job.latest.text,
        wanted=wanted,
    )


async def facts_of(store: Store, chat_id: int, request: Request, line: Sequence[Ancestor]) -> dict[str, str]:
    """What a request may point at, beside its history."""
    concepts = await articles.concepts_of(store, chat_id, request.article_id)
    is_a_bare_concept = concepts and not line and any(request.text == each.scene for each in concepts.concepts)
    return {
        "intent": next((each.intent for each in reversed(line) if each.intent), "")[:SUMMARY_LENGTH],
        "article": concepts.article[: articles.OPENING_LENGTH] if concepts and not is_a_bare_concept else "",
        "wishes": "" if request.page_id else messages.numbered(request.wishes)[-SUMMARY_LENGTH:],
        "characters": ", ".join(request.characters),
    }


def summary_of(line: Sequence[Ancestor]) -> tuple[str, str, list[str]]:
    """The history up to the last good intent, that intent, and the requests since."""
    summed_up = max((place for place, each in enumerate(line, 1) if each.intent), default=0)
    since = [writer.in_context(writer.Entry(each.text, each.exchange)) for each in line[summed_up:] if each.text]
    intent = line[summed_up - 1].intent if summed_up else None
    return writer.numbered(versions.for_a_model(line[:summed_up])), intent or "", since


def _described(lettering: Lettering, own_seal: str) -> str:
    parts = {"Title": lettering.title, "Inscription": lettering.inscription, "Seal": lettering.seal}
    parts["Their saved seal, which follows each inscription by itself"] = own_seal
    return "\n".join(f"{name}: {words}" for name, words in parts.items() if words)
