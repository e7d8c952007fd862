"""A group that runs itself. Ann is its admin, and Cy is a member who has no access anywhere else."""

import io
import json
import zipfile

import pytest

from sandbox.models import Reply
from sandbox.waiting import until


@pytest.fixture
def cy(telegram):
    return telegram.person(303, "Cy")


@pytest.fixture
def tell(in_group, answer_for):
    return lambda person, text, **manner: answer_for(person, in_group.addressed(text), in_group.chat, **manner)


@pytest.fixture
def card_of(in_group, card_for):
    return lambda person, words: card_for(person, in_group.addressed(f"/draw {words}"), in_group.chat)


async def test_it_greets_once_each_time_that_it_is_added(bot, group, ann, at_rest):
    for times in (1, 2):
        group.add_bot(by=ann)
        await at_rest()
        assert ["/draw@ink_sandbox_bot" in each.text for each in group.bot_messages] == [True] * times
        group.kick_bot(by=ann)
        await at_rest()


async def test_a_group_with_no_access_is_told_so_and_the_admin_is_asked(bot, telegram, ann, admin, at_rest):
    (group := telegram.group(-1002)).add_bot(by=ann)
    admin.press(await admin.chat.next_with("Allow"), "Allow")
    await group.next_saying("You have been let in")
    assert ["does not have access" in each.text for each in group.bot_messages] == [True, False]


@pytest.mark.parametrize("typed", ["1", "１", "۱"])
async def test_a_limit_is_for_each_member_and_that_group_alone(bot, in_group, tell, card_of, ann, ben, typed):
    assert "Each member may buy 1 picture a day here" in await tell(ann, f"/limit {typed}")
    assert "admins" in await tell(ben, "/limit 9")
    await bot.restart()
    await in_group.picture("a crane")
    card = await card_of(ann, "a carp")
    assert "Ann: No pictures are left today" in card.text
    assert "for a member (1)" in await ann.press(card, "Approve")
    assert "know who is buying" in await tell(ann, "/approve", reply_to=card, as_channel=True)
    ben.press(card, "Approve")
    assert "0 pictures left" in (await in_group.chat.next_picture()).text
    ann.say("a tiger")
    ann.press(await ann.chat.next_with("Approve"), "Approve")
    assert "18 pictures left" in (await ann.chat.next_picture()).text
    assert "no limit of its own" in await tell(ann, "/limit off")


async def test_a_groups_admin_raises_nothing_and_reaches_no_other_chat(in_group, tell, ann, ben, cy, answer_for):
    assert "still holds, which is 20" in await tell(ann, "/limit 500")
    assert "20 pictures left" in await tell(ben, "/usage")
    assert "/limit 3 gives" in await tell(ann, "/limit -1001 900")
    assert "in reply to" in await tell(ann, "/deny")
    assert "in this group" in await tell(ann, f"/deny {ben.id}")
    assert f"Ben ({ben.id}) may not" in await tell(ann, "/limit")
    assert "20 pictures left" in await answer_for(ben, "/usage")
    assert "in reply to" in await tell(ann, f"/allow {cy.id}")
    assert "do not have access" in await answer_for(cy, "/usage")
    assert "bot's admins" in await answer_for(ann, f"/allow {cy.id}")


async def test_a_limit_in_reply_is_that_members_alone(in_group, tell, ann, ben, cy):
    assert "Cy (303) may buy 2 pictures" in await tell(ann, "/limit 2", reply_to=cy.say("hello", in_group.chat))
    assert "2 pictures left" in await tell(cy, "/usage")
    assert "20 pictures left" in await tell(ben, "/usage")


@pytest.mark.parametrize("by", ["ann", "admin"])
async def test_deny_in_reply_shuts_out_that_member_and_undo_grants_nothing(
    request, in_group, tell, card_of, ben, cy, answer_for, by
):
    by, card = request.getfixturevalue(by), await card_of(ben, "a crane")
    assert "in reply to a message of that member" in await tell(by, "/deny", reply_to=card)
    await tell(by, "/deny spam", reply_to=cy.say("hello", in_group.chat))
    answer = await in_group.next_with("Undo")
    assert "shut you out" in await cy.press(card, "Approve")
    assert "admins" in await ben.press(answer, "Undo")
    await by.press(answer, "Undo")
    assert await card_of(cy, "a tiger")
    assert "do not have access" in await answer_for(cy, "/usage")


async def test_admins_are_not_shut_out_and_the_bots_denial_stands(in_group, tell, ann, admin, cy, answer_for):
    assert "this group's admins" in await tell(ann, "/deny", reply_to=ann.say("hello", in_group.chat))
    assert "bot's admins" in await tell(ann, "/deny", reply_to=admin.say("hello", in_group.chat))
    await answer_for(admin, f"/deny {cy.id}")
    assert "kept out by the bot's admin" in await tell(ann, "/allow", reply_to=cy.say("hello", in_group.chat))


@pytest.mark.parametrize("was_allowed", [False, True])
async def test_undo_of_a_denial_gives_back_what_they_had(bot, tell, admin, cy, answer_for, was_allowed):
    if was_allowed:
        await answer_for(admin, f"/allow {cy.id}")
    for _twice in range(2):
        await answer_for(admin, f"/deny {cy.id}")
    await bot.restart()
    await admin.press(admin.chat.bot_messages[-1], "Undo")
    await until(lambda: "Undone" in admin.chat.transcript)
    assert "pictures left" in await tell(cy, "/usage")
    assert ("pictures left" in await answer_for(cy, "/usage")) == was_allowed


async def test_the_rules_outlast_an_upgrade_and_forget_and_are_exported(idle_bot, telegram, ann, cy, answer_for):
    await idle_bot.start(ALLOWED_CHATS="-5")
    group = telegram.group(-5, admins=[ann], basic=True)
    await answer_for(ann, "/limit@ink_sandbox_bot 3", group)
    await answer_for(ann, "/deny@ink_sandbox_bot", reply_to=cy.say("hello", group))
    telegram.chats[-1005] = group = group.upgrade(-1005, by=ann)
    ann.say("/forget@ink_sandbox_bot", group)
    ann.press(await group.next_with("Yes, erase"), "Yes, erase")
    await group.next_saying("Erased")
    await idle_bot.restart()
    assert "shut you out" in await answer_for(cy, "/usage@ink_sandbox_bot", group)
    ann.say("/start")
    ann.say("/export@ink_sandbox_bot", group)
    with zipfile.ZipFile(io.BytesIO((await ann.chat.next_document()).file.data)) as archive:
        chat = json.loads(archive.read("chat.json"))
    assert (chat["limit_for_each_member"], chat["shut_out"]) == (3, [cy.id])


async def test_no_promise_goes_past_a_limit(in_group, tell, admin, ann, answer_for):
    assert "total still holds, which is 200" in await answer_for(admin, "/invite 500")
    await in_group.picture("a crane")
    await answer_for(admin, "/limit -1001 0")
    assert "today: 1. None is left" in await tell(ann, "/usage")


async def test_a_failed_request_is_its_authors_own(in_group, models, ann, ben, card_for):
    models.chat.script(Reply.error(402))
    in_group.say("/draw a zebra")
    notice = await in_group.next_with("Retry")
    assert "zebra" not in (await card_for(ben, "a walrus", reply_to=notice)).text
    ann.press(notice, "Retry")
    assert "walrus" not in (await in_group.card()).text


@pytest.mark.parametrize("is_approved", [False, True])
async def test_presses_on_anothers_card_leave_ones_own_draft(
    in_group, tell, card_of, ann, ben, models, at_rest, is_approved
):
    await card_of(ben, "a walrus")
    card = await card_of(ann, "a zebra")
    if is_approved:
        await in_group.paint(card)
    for opens, choice in (("Style", "Gongbi"), ("16:9", "1:1"), ("More", "Undo")):
        card = [each for each in in_group.chat.bot_messages if each.now.button("Style")][-1]
        await ben.press(card, opens)
        await until(lambda: card.now.button(choice))  # noqa: B023
        await ben.press(card, choice)
        await at_rest()
    await tell(ben, "/approve")
    assert "walrus" in models.images.calls[-1].body["prompt"]
    assert ("Gongbi" in await tell(ann, "/history")) != is_approved


async def test_a_first_comment_on_a_picture_gets_a_hint(bot, in_group, tell, ben, cy, models):
    picture = await in_group.picture("a crane")
    assert "press Refine" in await tell(ben, "lovely", reply_to=picture)
    await bot.restart()
    assert not await tell(ben, "really lovely", reply_to=picture)
    assert "press Refine" in await tell(cy, "lovely", reply_to=picture)
    assert not any("lovely" in call.user for call in models.chat.calls)


async def test_an_album_in_privacy_mode_is_told_how_to_add_the_rest(in_group, ann, photo, at_rest):
    ann.send_album([photo(), photo("blue")], in_group.chat, in_group.addressed("/draw my cats"))
    card = await in_group.card()
    assert "Only one photo of the album" in card.text
    await at_rest()
    ann.send_photo(photo("blue"), caption="and this one", reply_to=card)
    card = await in_group.card()
    assert "📷 2" in card.text and "Only one" not in card.text


async def test_it_answers_to_a_second_username(bot, telegram, group, ann, answer_for):
    telegram.further_usernames = ["Ink"]
    await bot.restart()
    assert "pictures left" in await answer_for(ann, "/usage@ink", group)


@pytest.mark.parametrize("by", ["ann", "admin"])
async def test_a_reply_is_about_that_member_or_about_nobody(request, in_group, tell, card_of, ben, cy, by):
    by, card, hello = request.getfixturevalue(by), await card_of(ben, "a crane"), cy.say("hello", in_group.chat)
    for command, replied in (("/limit 0", card), ("/deny @ben", hello), ("/deny 777123", hello)):
        assert "in reply to a message" in await tell(by, command, reply_to=replied)
    assert "over the limit" in await tell(by, "/limit 5000", reply_to=hello)
    assert "Cy (303) may not" in await tell(by, "/deny 24", reply_to=hello)
    assert "Cy (303) may use" in await tell(by, "/allow", reply_to=in_group.chat.bot_messages[-1])
    joined = ben.send_bare(in_group.chat, extra={"new_chat_members": [cy.user]})
    assert "Cy (303) may not" in await tell(by, "/deny", reply_to=joined)


async def test_a_denial_from_before_the_upgrade_has_no_undo(bot, apps, admin, ben, answer_for):
    await apps[-1].store.access.decide(ben.id, allowed=False)
    await answer_for(admin, f"/deny {ben.id}")
    assert not admin.chat.bot_messages[-1].buttons


async def test_an_upgrade_brings_no_greeting(idle_bot, telegram, ann, admin, at_rest):
    await idle_bot.start(ALLOWED_CHATS="-5")
    group = telegram.group(-5, admins=[ann], basic=True)
    telegram.announce_membership(telegram.group(-1005), ann, "left", "member")
    group.upgrade(-1005, by=ann)
    await at_rest()
    assert not telegram.calls_of("sendMessage")


@pytest.mark.parametrize(("opens", "choice"), [("16:9", "1:1"), ("Style", "Gongbi")])
async def test_an_anonymous_admin_goes_on_from_her_own_press(in_group, tell, models, at_rest, ann, opens, choice):
    in_group.say("/draw a crane", anonymously=True)
    await in_group.paint(card := await in_group.card())
    await in_group.press(card, opens)
    await in_group.choose(card, choice)
    await at_rest()
    await tell(ann, "/approve", anonymously=True)
    assert len(models.images.calls) == 2


async def test_a_members_limit_is_lifted_by_their_id(in_group, tell, ann, cy):
    await tell(ann, "/limit 2", reply_to=cy.say("hello", in_group.chat))
    await tell(ann, f"/limit {cy.id} off")
    assert "20 pictures left" in await tell(cy, "/usage")


async def test_approve_under_a_sheet_means_that_sheets_draft(in_group, tell, card_of, ann, ben, models):
    await card_of(ben, "a walrus")
    ann.press(await card_of(ann, "a zebra"), "Sketches")
    await tell(ben, "/approve", reply_to=await in_group.next_with("Vote"))
    assert ["zebra" in call.prompt for call in models.images.calls[-2:]] == [True, True]
