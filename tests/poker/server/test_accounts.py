import socket
from unittest import mock

import pytest
import trio

from gamehall.net.guesses import MAX_WAITING
from poker.server import accounts
from tests.support.poker import FIRST_WINS, hash_quickly, open_rig, stack_deck

pytestmark = pytest.mark.portable

AFAR = mock.Mock(address="192.0.2.1", has_gone=mock.AsyncMock(return_value=False))
ANNA = "LOGIN anna pw-right"


@pytest.fixture(autouse=True)
def _quick(monkeypatch, request):
    if "argon2" not in request.node.name:
        hash_quickly(monkeypatch)


async def test_a_password_is_kept_only_as_an_argon2_hash(tmp_path, logs):
    async with open_rig(tmp_path / "poker.db") as rig:
        await rig.peer(ANNA)
        slips = ["LOGN anna pw-a", "LOGIN anna pw-b c", "pw-d", "BET pw-e 1", "LOGIN anna pw-f"]
        careless = await rig.peer()
        for slip in slips:
            answer = await careless.ask(slip)
            assert answer.startswith("ERROR") and "pw-" not in answer
        [(stored,)] = await rig.query("SELECT password_hash FROM accounts")
    assert stored.startswith("$argon2id$")
    assert "pw-" not in str(logs)
    assert b"pw-" not in (tmp_path / "poker.db").read_bytes()


async def test_an_absent_account_is_waited_for_can_win_and_then_loses_its_seat(
    mock_clock, monkeypatch
):
    stack_deck(monkeypatch, FIRST_WINS)
    async with open_rig() as rig:
        anna, other = await rig.pair(first=[ANNA])
        await anna.do("CREATE_ROOM idle 1", "JOIN_ROOM idle")
        await anna.hang_up()
        await other.do("BET r 7")
        await rig.after(29)
        assert await other.ask("ROOMS") == "OK idle 0 1 r 2 5"
        await rig.after(1)
        assert await other.line() == "GAME_LOST r 7"
        assert await other.ask("ROOMS") == "OK idle 0 1 r 1 5"
        back = await rig.peer(ANNA)
        assert await back.ask("BALANCE") == "OK 7"


async def test_logging_in_again_brings_all_ten_hands_and_closes_the_older_connection():
    async with open_rig() as rig:
        anna, other, deals = await rig.peer(ANNA), await rig.peer(), []
        for room in range(10):
            await other.do(f"CREATE_ROOM r{room} 5", f"JOIN_ROOM r{room}")
            await anna.do(f"JOIN_ROOM r{room}")
            deals.append(await anna.line())
            await other.line()
        again = await rig.peer(ANNA)
        assert await again.lines(10) == deals
        assert await anna.line() is None
        await again.do("BET r9 5")
        assert (await again.ask("ROOMS")).split()[2::3] == ["2"] * 10


async def test_a_returning_account_is_told_the_seats_and_the_time_that_is_left(mock_clock):
    async with open_rig() as rig:
        anna, _ = await rig.pair(first=[ANNA])
        await anna.do("HELLO")
        await rig.after(12.5)
        seated, _, deal, time = await (await rig.peer("HELLO", ANNA)).lines(4)
        assert (seated, deal[:12], time) == ("SEATED r anna", "GAME STARTED", "TIME r 17.5")
        assert await anna.lines(2) == ["BYE logged in elsewhere", None]


async def test_after_a_wrong_password_the_seat_is_still_there():
    async with open_rig(login_delay=0) as rig:
        anna, _ = await rig.pair(first=[ANNA])
        await anna.hang_up()
        back = await rig.peer()
        assert "wrong password" in await back.ask("LOGIN anna pw-wrong")
        await back.do(ANNA)
        assert (await back.line()).startswith("GAME STARTED r")


async def test_wrong_passwords_slow_the_next_try_but_lock_nobody_out(mock_clock):
    async with open_rig() as rig:
        await rig.peer(ANNA)
        guesser = await rig.peer()
        await guesser.ask("LOGIN anna pw-wrong")
        for delay in (0.25, 0.5, 1, 2, 4, 4):
            await guesser.write(b"LOGIN anna pw-wrong\n")
            await rig.after(delay - 0.125)
            await rig.peer("LOGIN other pw-1")
            assert guesser.arrived() == []
            await rig.after(0.125)
            assert "wrong password" in await guesser.line()
        from_afar = await rig.server.accounts.log_in("anna", "pw-right", AFAR)
        assert from_afar.name == "anna"
        await guesser.write(ANNA.encode() + b"\n")
        await rig.after(4)
        assert await guesser.line() == "OK"


async def test_a_flood_of_logins_stalls_neither_games_nor_other_addresses(mock_clock, monkeypatch):
    stuck, matches = trio.Event(), accounts._matches

    def slow_when_wrong(stored, password):
        if password == "pw-wrong":
            trio.from_thread.run(stuck.wait)
        return matches(stored, password)

    monkeypatch.setattr(accounts, "_matches", slow_when_wrong)
    async with open_rig(login_delay=0) as rig:
        one, two = await rig.pair(first=[ANNA])
        flood = [await rig.peer() for _ in range(60)]
        for peer in flood:
            await peer.write(b"LOGIN anna pw-wrong\n")
        await rig.quiet()
        await one.do("BET r 5")
        await two.do("BET r 5")
        assert (await one.line()).startswith("GAME_")
        await rig.server.accounts.log_in("anna", "pw-right", AFAR)
        stuck.set()
        assert {await peer.line() for peer in flood} == {"ERROR wrong password for that account"}


async def test_guesses_through_many_connections_are_slowed_as_a_whole(mock_clock):
    async with open_rig() as rig:
        await rig.peer(ANNA)
        await (await rig.peer()).ask("LOGIN anna pw-wrong")
        crowd = [await rig.peer() for _ in range(MAX_WAITING + 10)]
        for peer in crowd:
            await peer.write(b"LOGIN anna pw-wrong\n")
        await rig.after(4)
        answers = []
        while not any("wrong password" in line for line in answers):
            await rig.quiet()
            answers += [line for peer in crowd for line in peer.arrived()]
        assert (await rig.server.accounts.log_in("anna", "pw-right", AFAR)).name == "anna"
        assert sum("wrong password" in line for line in answers) == 1
        assert sum("too many wrong tries" in line for line in answers) == 9


@pytest.mark.linux
async def test_no_hash_is_computed_for_a_client_that_has_gone(monkeypatch):
    hashed, matches = [], accounts._matches
    monkeypatch.setattr(accounts, "_matches", lambda *pair: hashed.append(1) or matches(*pair))
    async with open_rig() as rig:
        await rig.peer(ANNA)
        for _ in range(50):
            with socket.create_connection(("127.0.0.1", rig.server.port)) as hasty:
                hasty.send(ANNA.encode() + b"\n")
        await rig.quiet()
        patient = await rig.peer()
        await patient.write(ANNA.encode() + b"\n")
        patient.socket.shutdown(socket.SHUT_WR)  # As `nc` does. It still reads the answer.
        assert await patient.line() == "OK" and len(hashed) == 1


@pytest.mark.parametrize("twin", ["\u0430ce", "\u0410CE", "ac\u0435", "h\u043euse"])
async def test_a_name_that_looks_like_another_is_refused(twin):
    async with open_rig() as rig:
        await rig.peer("LOGIN ace pw-1")
        assert "looks like another" in await (await rig.peer()).ask(f"LOGIN {twin} pw-2")
        for other in ("áce", "ace1", "acel", "Иван"):
            await rig.peer(f"LOGIN {other} pw-3")


async def test_accounts_that_already_look_alike_keep_working(tmp_path, monkeypatch):
    logins = ["LOGIN ace pw-1", "LOGIN \u0430ce pw-2"]
    for checks_names in (False, True):
        with monkeypatch.context() as patch:
            if not checks_names:
                patch.setattr(accounts, "check_new_account", lambda *_: None)
            async with open_rig(tmp_path / "poker.db") as rig:
                assert [await (await rig.peer()).ask(line) for line in logins] == ["OK", "OK"]


async def test_two_who_register_one_name_at_once_do_not_share_it():
    async with open_rig() as rig:
        peers = [await rig.peer(), await rig.peer()]
        await peers[0].write(b"LOGIN anna pw-1\n")
        await peers[1].write(b"LOGIN ANNA pw-2\n")
        assert sorted([(await peer.line()).split()[0] for peer in peers]) == ["ERROR", "OK"]


async def test_an_account_cannot_pose_as_anybody_else():
    async with open_rig() as rig:
        await rig.peer("LOGIN Éva pw-1")
        peer = await rig.peer()
        posers = "guest#1 guest-1 Guest7 ｇｕｅｓｔ bot-ace BOT house #house pot#r server a:b -a"
        for name in [*posers.split(), "a\u200b", "a" * 33]:
            assert "name" in await peer.ask(f"LOGIN {name} pw-2"), name
        assert "wrong password" in await peer.ask("LOGIN e\u0301VA pw-2")
        await peer.do("LOGIN botond pw-2")
        await rig.peer(f"LOGIN {'a' * 32} pw-2")


async def test_login_comes_once_and_before_joining():
    async with open_rig() as rig:
        seated = await rig.peer("CREATE_ROOM r 5", "JOIN_ROOM r")
        assert "before joining" in await seated.ask(ANNA)
        assert "already logged in" in await (await rig.peer(ANNA)).ask("LOGIN bob pw-1")


@pytest.mark.parametrize(
    ("settings", "reason"),
    [({"no_registration": True}, "registration is closed"), ({"max_accounts": 1}, "limit is 1")],
)
async def test_registration_can_end_while_accounts_and_stacks_last(settings, reason, tmp_path):
    async with open_rig(tmp_path / "poker.db", stack=50, max_accounts=1) as rig:
        await rig.peer(ANNA)
    async with open_rig(tmp_path / "poker.db", stack=50, **settings) as rig:
        peer = await rig.peer()
        assert reason in await peer.ask("LOGIN bob pw-1")
        await peer.do(ANNA)
        assert await peer.ask("BALANCE") == "OK 50"
