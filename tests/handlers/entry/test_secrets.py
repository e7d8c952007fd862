"""What only the bot's admins may see or do, and what someone who is shut out still may."""

from pathlib import Path

import pytest

from sandbox.models import Reply

LEAK = "org-Xy12 cannot reach http://svc:hunter2@10.0.0.7/v1"


@pytest.mark.parametrize("status", [400, 401, 500])
@pytest.mark.parametrize("service", ["chat", "images"])
async def test_a_hosts_words_go_to_the_admins_and_a_group_gets_the_cause(
    in_group, admin, models, caplog, status, service
):
    getattr(models, service).script(Reply.error(status, LEAK))
    in_group.say("/draw a crane")
    if service == "images":
        in_group.press(await in_group.card(), "Approve")
    notice = await in_group.next_with("Retry")

    assert "cannot reach" not in notice.text
    assert "10.0.0.7" in (await admin.chat.next_saying("org-Xy12")).text
    assert "hunter2" not in admin.chat.transcript + caplog.text


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("A ratio of 16:9 is too wide for a portrait.", "A ratio of 16:9 is too wide for a portrait."),
        ("Flagged for user_12. See https://host/rules", "Flagged for … See …"),
        ("No route to gpu-box.corp.internal:4000", ""),
        ("User location is not supported for the API use.", ""),
        ("Budget has been exceeded! Max budget: 50", ""),
    ],
)
async def test_others_read_only_why_it_declined_their_request(bot, ann, models, answer_for, words, shown):
    models.chat.script(Reply.error(400, words))
    assert (await answer_for(ann, "a crane")).splitlines()[1:-1] == shown.splitlines()


async def test_an_admin_reads_them_once_in_their_own_chat(bot, admin, models, answer_for):
    models.chat.script(Reply.error(500, LEAK))
    assert (await answer_for(admin, "a crane")).count("org-Xy12") == 1


async def test_an_invitation_is_never_posted_in_a_group(bot, admin, group, answer_for):
    assert "in private" in await answer_for(admin, "/invite@ink_sandbox_bot", group)
    assert "start=invite-" in admin.chat.transcript
    admin.block_bot()
    assert "send /invite there" in await answer_for(admin, "/invite@ink_sandbox_bot", group)
    assert "start=" not in group.transcript


async def test_a_named_admin_can_deny_the_one_who_came_by_the_link(idle_bot, telegram, admin, answer_for, capsys):
    first, friend = telegram.person(666, "Eve"), telegram.person(667, "Fay")
    await idle_bot.start(ADMIN_IDS="")
    code = capsys.readouterr().out.partition("start=")[2].split()[0]
    assert "now this bot's admin" in await answer_for(first, f"/start {code}")
    invitation = (await answer_for(first, "/invite")).partition("start=")[2]

    await idle_bot.restart(ADMIN_IDS=str(admin.id))
    assert "always let in" in await answer_for(first, f"/deny {admin.id}")
    assert "may not use" in await answer_for(admin, "/deny 666")
    assert "has run out" in await answer_for(friend, f"/start {invitation}")
    await idle_bot.restart(ADMIN_IDS="")
    assert "do not have access" in await answer_for(first, f"/start {code}")


@pytest.mark.parametrize("is_denied", [True, False], ids=["denied", "no longer listed"])
async def test_someone_who_is_shut_out_may_still_erase_their_chat(
    bot, admin, ann, apps, card_for, answer_for, is_denied
):
    await card_for(ann, "a crane")
    await (answer_for(admin, "/deny 101") if is_denied else bot.restart(ALLOWED_USERS="102"))
    assert "/forget still erases" in await answer_for(ann, "/export")

    question = await ann.chat.answer_to(ann.say("/forget"))
    assert "/export" not in question.text
    ann.press(question, "Yes, erase")
    await ann.chat.next_saying("Erased")
    assert not await apps[-1].store.chats.has_data(ann.id)


async def test_a_denied_groups_admin_may_still_erase_it(in_group, admin, ben, answer_for):
    await in_group.card("a crane")
    await answer_for(admin, "/deny -1001")
    assert "Only this group's admins" in await answer_for(ben, "/forget@ink_sandbox_bot", in_group.chat)
    in_group.say("/forget")
    in_group.press(await in_group.next_with("Yes, erase"), "Yes, erase")
    assert await in_group.next_saying("Erased")


async def test_a_stranger_has_nothing_to_forget(bot, telegram, answer_for):
    assert "do not have access" in await answer_for(telegram.person(666, "Eve"), "/forget")


async def test_the_store_is_its_owners_alone_even_if_it_was_not(idle_bot, ann, card_for):
    def modes():
        return {path.stat().st_mode & 0o777 for path in Path().glob("own.db*")}

    await idle_bot.start(DATABASE_URL="sqlite:///own.db")
    await card_for(ann, "a crane")
    assert modes() == {0o600}
    await idle_bot.stop()
    for path in Path().glob("own.db*"):
        path.chmod(0o644)
    await idle_bot.start()
    assert modes() == {0o600}
