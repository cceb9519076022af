from tests.support.poker import FIRST_WINS, hash_quickly, open_rig, stack_deck


class Recorder:
    def __init__(self):
        self.calls = []

    def __getattr__(self, name):
        return lambda room, *details: self.calls.append((name, room.name, *details))


async def test_an_observer_hears_a_game_in_order_and_no_other_line(mock_clock, monkeypatch):
    hash_quickly(monkeypatch)
    stack_deck(monkeypatch, FIRST_WINS)
    async with open_rig() as rig:
        rig.server.lobby.observer = recorder = Recorder()
        anna, bob = await rig.pair(first=["LOGIN anna pw-1"], second=["LOGIN bob pw-2"])
        for unheard in ["LOGN anna pw-1", "BET pw-1 5", "CREATE_ROOM pw-1 x", "ROOMS r", "HELLO r"]:
            await anna.ask(unheard)
        await anna.ask("bet  r 1")
        await anna.do("BET r 6")
        await bob.do("LEAVE_ROOM r")
        await rig.quiet()
        settled = recorder.calls.pop(-3)
        assert (settled[0], settled[2].id, settled[2].winners) == ("settled", 1, ["anna"])
        assert [(call[0], *call[2:]) for call in recorder.calls] == [
            ("room_created",),
            ("received", "anna", "CREATE_ROOM r 5"),
            ("sent", "anna", "OK"),
            ("received", "anna", "JOIN_ROOM r"),
            ("sent", "anna", "OK"),
            ("seated", "anna"),
            ("received", "bob", "JOIN_ROOM r"),
            ("sent", "bob", "OK"),
            ("seated", "bob"),
            ("dealt",),
            ("sent", "anna", f"GAME STARTED r 0 {FIRST_WINS[0]}"),
            ("sent", "bob", f"GAME STARTED r 0 {FIRST_WINS[1]}"),
            ("received", "anna", "bet  r 1"),
            ("sent", "anna", "ERROR the bet is below the minimum of 5"),
            ("received", "anna", "BET r 6"),
            ("sent", "anna", "OK"),
            ("bet", "anna", 6),
            ("received", "bob", "LEAVE_ROOM r"),
            ("sent", "bob", "OK"),
            ("left", "bob"),
            ("sent", "anna", "GAME_WON r 11"),
            ("sent", "bob", "GAME_LOST r 5"),
        ]
        await anna.hang_up()
        await rig.after(3600)
        assert recorder.calls[-2:] == [("left", "r", "anna"), ("room_removed", "r")]
