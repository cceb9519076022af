import gc

import psutil
import trio

from arena.match.match import Match
from arena.match.seat import Seat
from gamehall.net.connection import Connection
from tests.support.isola import open_rig, play_out, until


def count_tasks(task):
    children = [child for nursery in task.child_nurseries for child in nursery.child_tasks]
    return 1 + sum(map(count_tasks, children))


async def test_a_thousand_matches_half_of_them_faulty_leave_nothing_behind(mock_clock, logs):
    async def play(rig, matches):
        for number in range(matches):
            one, two = await rig.begin()
            if number % 4 == 0:
                await one.close()
                await two.play_out()
                continue
            await one.send(b"?" if number % 2 == 0 else one.player.answer(((1, 1), (0, 0))))
            await play_out(one, two)
        await until(lambda: not rig.server.matches)
        await rig.server.database.commit()
        gc.collect()
        kept = sum(type(each) in (Match, Seat, Connection) for each in gc.get_objects())
        return count_tasks(trio.lowlevel.current_root_task()), psutil.Process().num_fds(), kept

    async with open_rig(size=3, rounds=1) as rig:
        early, late = await play(rig, 20), await play(rig, 980)
        assert rig.server.faults.total() == 500
    assert all(after <= before for before, after in zip(early, late, strict=True))
