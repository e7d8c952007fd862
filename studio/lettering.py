"""Changes a version's title, inscription and seal, which costs nothing."""

import re
from contextlib import suppress
from dataclasses import replace

from prompts.tags import Tagged
from providers import typesetting
from providers.lettering.breaks import signs_of, width_of
from providers.lettering.placing import PLACES
from storage.records import BESIDE, Draft, Lettering, Plan, Seat
from storage.renders import Delivery, Lettered, Purchase, Render, SetPage
from studio import language, versions
from studio.core import Studio
from studio.refusals import Reason, Refused

TITLE_LENGTH, INSCRIPTION_LENGTH, SEAL_SIGNS = 120, 200, 4
_SPELLINGS = {"upper": "top", "lower": "bottom", "center": "centre", "middle": "centre"}
_QUOTE = "\0"  # where a prompt quotes the lettering
_BETWEEN_CLAUSES = re.compile(r"(?<=[.!?] )|(?=[,;] | with | (?:en)?titled )")
_CARRIES_WRITING = re.compile(r"\b(?:sign\w*|\w*board|plaque|label|flag|lantern|shirt|spine)s?\b", re.IGNORECASE)


async def changed(studio: Studio, seat: Seat, before: Lettering | None, reply: Tagged) -> Lettering | None:
    """Raises Refused, so that no part of it is set if any cannot be."""
    now, (title, inscription) = before or Lettering(), map(_tidied, (reply.title, reply.inscription))
    if len(title or "") > TITLE_LENGTH:
        raise Refused(Reason.TITLE_TOO_LONG, count=TITLE_LENGTH)
    if len(inscription or "") > INSCRIPTION_LENGTH:
        raise Refused(Reason.INSCRIPTION_TOO_LONG, count=INSCRIPTION_LENGTH)
    await _require_its_letters(studio, f"{title or ''}{inscription or ''}")
    own = await studio.store.seals.of(seat)
    if title is not None:
        now = replace(now, title=title)
    if inscription is not None:
        now = replace(now, inscription=inscription)
    if reply.seal is not None:
        seal = await checked_seal(studio, reply.seal)
        now = replace(now, seal=seal, seal_follows=bool(seal) and seal == own)
    elif inscription is not None and (now.seal_follows or not now.seal):
        now = replace(now, seal=own if inscription else "", seal_follows=bool(own and inscription))
    return _placed(now, reply) if now.words else None


async def checked_seal(studio: Studio, words: str) -> str:
    seal = "".join(each for each in words if each not in ' \n\t.·"“”「」')
    if len(signs_of(seal)) > SEAL_SIGNS or len(seal) > 8 * SEAL_SIGNS:
        raise Refused(Reason.SEAL_TOO_LONG, count=SEAL_SIGNS)
    await _require_its_letters(studio, seal)
    return seal if _tidied(seal) else ""


def without_its_words(prompt: str, given: Lettering | None) -> str:
    """A model may quote them in the prompt as well, and the image model would then paint them too."""
    if not given:
        return prompt
    lines = "|".join(re.escape(line) for each in given.words for line in each.splitlines() if line)
    quoted = re.compile(rf"""["“「‘'](?:{lines})([.,]?)["”」’']""")
    quotes, kept = quoted.finditer(prompt), ""
    for clause in _BETWEEN_CLAUSES.split(quoted.sub(rf"{_QUOTE}\1", prompt)):
        own = [next(quotes) for _each in range(clause.count(_QUOTE))]
        if not own or _CARRIES_WRITING.search(clause):  # a shop's sign may say what the title does
            for quote in own:
                clause = clause.replace(_QUOTE + quote[1], quote[0], 1)
            kept += clause.lstrip(",; ") if kept.endswith(" ") else clause
        elif not kept:  # the subject's own
            kept = re.sub(f" ?{_QUOTE}", "", clause)
        elif not kept.endswith(" "):
            kept += clause[len(clause.rstrip(".!? ")) :]
    return kept.strip() or prompt


async def deliver(studio: Studio, draft: Draft, picture: Render, change_id: int, delivery: Delivery) -> Render | None:
    """Gives that picture's render with the draft's lettering, or else has the courier deliver a new one."""
    last = await studio.store.renders.as_last_shown(picture)
    shown = await studio.letterer.draft_of(last.id, last.chat_id)
    if last.id != change_id and (shown and shown.request.lettering) == draft.request.lettering:
        return last
    await studio.require_kept(picture.id)
    purchase = Purchase(id=change_id, **vars(draft.seat), draft_id=draft.id, once=None, counts_as=0)
    await studio.store.ledger.letter(purchase, picture, delivery)
    studio.painters_bell.set()
    return None


async def deliver_as_asked_since(studio: Studio, draft: Draft, picture: Render) -> None:
    """For words that came after the card that bought the picture, and before the picture itself."""
    store, now = studio.store, await studio.store.drafts.last_with_prompt_of(draft)
    is_its_version = versions.paint_alike(now, draft) and now.subject == draft.subject
    if not is_its_version or now.request.lettering == draft.request.lettering or isinstance(picture.kind, Lettered):
        return
    if now.id > picture.id or (await store.cards.showing(now.id) and not await store.renders.of_draft(now.id)):
        if (await store.seats.get(now.seat)).draft_id == draft.id:
            await store.seats.select(now.seat, now.id)
        with suppress(Refused):
            await deliver(studio, now, picture, now.id + BESIDE, Delivery(picture.delivery.reply_to))


async def latest_picture(studio: Studio, seat: Seat) -> tuple[Draft, Render | None]:
    """What /text is about. A card of a newer idea, which has no picture yet, comes before an older idea's picture."""
    store, current_id = studio.store, (await studio.store.seats.get(seat)).draft_id
    current = await store.drafts.get(seat.chat_id, current_id) if current_id else None
    latest = await store.renders.latest_at(seat)
    drawn = await studio.draft(seat.chat_id, latest.draft_id) if latest else None
    if current and not isinstance(current.subject, Plan):
        bought = await versions.bought_for(store, current)
        if bought.of_the_version or not drawn or drawn.root_id != current.root_id:
            return current, bought.to_show
    if not drawn or not latest or isinstance(latest.kind, SetPage):
        raise Refused(Reason.NOTHING_TO_LETTER)
    return drawn, latest


def _tidied(words: str | None) -> str | None:
    """Without the lines in which nothing would show."""
    lines = typesetting.passage(words or "", language.ENGLISH)["lines"]
    seen = "\n".join(each if width_of(each.replace(" ", "")) else "" for each in lines)
    return words and re.sub(r"\n{3,}", "\n\n", seen).strip()


def _placed(now: Lettering, reply: Tagged) -> Lettering:
    """One place is that of the part that came with it. Two are the title's and then the inscription's."""
    places = [_place_named(each) for each in reply.places]
    if places and now.title and (reply.title or len(places) > 1 or not (reply.inscription or reply.seal)):
        now = replace(now, title_place=places.pop(0), moves=0)
    return replace(now, inscription_place=places[-1], moves=now.moves if now.title else 0) if places else now


def _place_named(words: str) -> str:
    named = {_SPELLINGS.get(each, each) for each in re.findall(r"\w+", words.lower())} - {"corner", "the"}
    for place in ("", *PLACES):
        if set(place.split()) == (named - {"centre"} or named):
            return place
    raise Refused(Reason.NO_SUCH_PLACE)


async def _require_its_letters(studio: Studio, words: str) -> None:
    if lacking := await typesetting.lacking_letters(words, studio.fonts_dir):
        raise Refused(Reason.LETTERS_LACKING, letters=" ".join(lacking[:40]))
