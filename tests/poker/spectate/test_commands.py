import contextlib

from tests.support.browser import begin_game
from tests.support.commands import run, start, wait_until


def test_watch_keeps_the_secrets_until_the_showdown_except_from_the_referee():
    referee = {"POKER_REFEREE_TOKEN": "szézám &+"}
    flags = ["--port", 0, "--web", 0, "--db", ":memory:", "--bet-time", 600, "--pause", 600]
    with start("poker", "serve", *flags, env=referee) as server, contextlib.ExitStack() as stack:
        one, two = begin_game(stack, server, "r/é")
        hand = " ".join(two.hear("GAME STARTED", "\n").split()[-6:])
        watch = ("poker", "watch", f"localhost:{server.port('web')}")
        public = stack.enter_context(start(*watch, "--messages"))
        judge = stack.enter_context(start(*watch, "--room", "r/é", env=referee))
        wait_until(lambda: public.stdout and judge.stdout)

        def told(watcher, text):
            return wait_until(lambda: text in (said := "".join(watcher.stdout)) and said, text)

        one.do("BET r/é 777")
        assert f"guest#2 holds {hand}" in told(judge, "bets 777")
        before = told(public, "r/é: guest#1:<b>ann</b> has bet")
        assert hand not in before and "777" not in before
        two.do("BET r/é 5")
        after = told(public, "stake 777")
        assert "showdown of game 1, pot 782" in after
        assert f"server -> guest#2: GAME STARTED r/é 0 {hand}" in after
        refused = run(*watch, "--referee-token", "guess")
    assert (refused.returncode, "not the referee's token" in refused.stderr) == (1, True)
