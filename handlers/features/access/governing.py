"""A group's own rules: its admins limit its members, and shut one out or let them back."""

import re
from dataclasses import replace

from handlers.context.admins import called
from handlers.context.notice import Notice
from handlers.context.reading import button_on, draft_shown_by
from handlers.context.rights import Barrier
from handlers.context.roles import Who, has_role
from handlers.context.visit import MessageVisit, PressVisit, Visit
from handlers.ui.buttons import Action, button, keyboard
from handlers.ui.catalogue import _, means_the_default, ngettext
from handlers.ui.text import lines, paragraphs
from storage.group_rules import EVERYONE
from studio.words import with_plain_digits

MOST_PICTURES = 1_000_000
MOST_FOR_A_MEMBER = 1000  # a greater number is somebody's id
MOST_LISTED = 20
ID = r"-?[1-9][0-9]{0,17}"  # of a person or a group, as an admin types it
NUMBER = r"[0-9]{1,18}"


def match(pattern: str, visit: MessageVisit) -> re.Match[str] | None:
    return re.fullmatch(pattern, with_plain_digits(visit.text))


def typed_limit(typed: str | None, most: int = MOST_PICTURES) -> int | None:
    """None for no number, or for a word such as "off"."""
    pictures = int(typed) if typed and typed.isdigit() else None
    if pictures and pictures > most:
        raise Notice(_("That is over the limit of {count} pictures a day.").format(count=f"{most:,}"))
    return pictures


async def allow_or_deny(visit: MessageVisit, typed_id: str | None, *, allowed: bool) -> None:
    """Other words may follow in a reply, such as the reason."""
    if not (member := await _member_meant(visit, typed_id)):
        raise _not_a_member(visit)
    if not allowed:
        await _require_no_admin(visit, member)
    await visit.store.group_rules.decide(visit.seat.chat_id, member, is_shut_out=not allowed)
    if allowed:
        await visit.say(_how_it_stands(visit, member))
        return
    undo = keyboard([button(_("↩️ Undo"), Action.LET_BACK, visit.seat.chat_id, member)])
    await visit.say(_shut_out(visit, member), undo)


async def let_back(visit: PressVisit) -> None:
    visit.require_own_chat()
    await visit.store.group_rules.decide(visit.seat.chat_id, visit.press.number, is_shut_out=False)
    visit.speak_as_pressed()
    await visit.rewrite(_how_it_stands(visit, visit.press.number))


async def limit(visit: MessageVisit) -> None:
    typed = match(rf"(?:({NUMBER})[\s,]+)?(off|{NUMBER})(?:\.|\s+[^\d@]+)?", visit)
    member = await _member_meant(visit, typed and typed[1]) or EVERYONE
    if not typed and not means_the_default(visit.text):
        advice = _(
            "/limit 3 gives each member here 3 pictures a day, and /limit off lifts that. "
            "In reply to a member, it is about them alone."
        )
        raise Notice(paragraphs(visit.text and _("Nothing changed."), _rules_in_words(visit, member), advice))
    pictures = typed_limit(typed and typed[2], MOST_FOR_A_MEMBER)
    _require_no_admin_of_the_bot(visit, member)
    await visit.store.group_rules.set_limit(visit.seat.chat_id, member, pictures)
    await visit.say(_rules_in_words(visit, member))


async def _member_meant(visit: MessageVisit, typed_id: str | None) -> int | None:
    """None if the command points at nobody. Raises Notice unless it is plain who is meant."""
    store, answered = visit.store, visit.answered
    if quoted := visit.quoted:
        [member, *others] = quoted.new_chat_members or [quoted.sender_chat or quoted.from_user]
        if not member or others:
            raise _not_a_member(visit)
        names_another = {*re.findall(r"@(\w+)", visit.text.lower())} - {(member.username or "").lower()}
        if names_another or (typed_id and MOST_FOR_A_MEMBER < abs(int(typed_id)) != abs(member.id)):
            raise _not_a_member(visit)
        await store.access.note_name(member.id, member.full_name or getattr(member, "title", ""))
        await store.access.note_member(visit.seat.chat_id, member.id)
        return member.id
    if typed_id:  # of someone who was seen here, since the answer names them
        if int(typed_id) in visit.app.permissions.members_seen_in(visit.seat.chat_id):
            return int(typed_id)
        raise _not_a_member(visit)
    if undo := button_on(answered, Action.LET_BACK):
        return undo.number
    if visit.message.external_reply or (answered and (answered.photo or draft_shown_by(answered))):
        raise _not_a_member(visit)
    return None


def _not_a_member(visit: MessageVisit) -> Notice:
    return Notice(_("Send /{command} in reply to a message of that member.").format(command=visit.words.command))


def _shut_out(visit: Visit, member: int) -> str:
    return _("{who} may not use the bot in this group.").format(who=called(visit.store, member))


def _rules_in_words(visit: Visit, member: int) -> str:
    """For everyone, it lists the exceptions too."""
    rules = visit.store.group_rules.of(visit.seat.chat_id)
    others = sorted({*rules.limits, *rules.shut_out} - {EVERYONE})[:MOST_LISTED] if member == EVERYONE else []
    return lines(
        *(
            _shut_out(visit, each) if each in rules.shut_out else _limit_in_words(visit, each)
            for each in [member, *others]
        )
    )


async def _require_no_admin(visit: MessageVisit, member: int) -> None:
    """Only the bot's admin can shut out one of a group's, who could otherwise lock each other out."""
    _require_no_admin_of_the_bot(visit, member)
    outranks = visit.seat.person_id in visit.app.admins.ids and member != visit.seat.chat_id
    if not outranks and await has_role(visit, Who.CHAT_ADMINS, member):
        raise Notice(_("That is one of this group's admins."))


def _require_no_admin_of_the_bot(visit: Visit, member: int) -> None:
    if member in visit.app.admins.ids:
        raise Notice(_("That is one of the bot's admins, who are always let in."))


def _how_it_stands(visit: Visit, member: int) -> str:
    match visit.app.permissions.rights_of(replace(visit.seat, person_id=member)).barrier:
        case Barrier.DENIED:
            text = _("{who} is kept out by the bot's admin, whatever this group allows.")
        case Barrier.NO_ACCESS:
            text = _("{who} is not shut out, but this group has no access to the bot.")
        case _:
            text = _("{who} may use the bot in this group.")
    return text.format(who=called(visit.store, member))


def _limit_in_words(visit: Visit, member: int) -> str:
    seat = replace(visit.seat, person_id=member)
    if (pictures := (quota := visit.app.permissions.quota_of(seat)).get("member")) is None:
        return _("This group sets no limit of its own, so the bot's limits hold.")
    if member == EVERYONE:
        text = ngettext(
            "Each member may buy {count} picture a day here.",
            "Each member may buy {count} pictures a day here.",
            pictures,
        )
    else:
        text = ngettext(
            "{who} may buy {count} picture a day here.", "{who} may buy {count} pictures a day here.", pictures
        )
    lowest, caveat = min(quota.values()), _("The bot's own limit still holds, which is {count} a day.")
    return lines(
        text.format(who=called(visit.store, member), count=pictures),
        caveat.format(count=lowest) if lowest < pictures else None,
    )
