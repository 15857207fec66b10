"""`yard attach` on a real terminal, and `yard screen`."""

import os
import signal
import termios

from controllers.seats.holder.protocol import Mode, Size
from tests.support.terminal import OnTerminal
from tests.support.yard import eventually

SEAT = "crew-bot-1"
DETACH = "\x1d"
AGENT = r"""printf '\033[?2004h\033[?1000h\033[38;2;1;2;3m%s is ready\033[m\n' "$YARD_WORK"
while read -r line; do
  case $line in
    size) echo "size $(stty size)" ;;
    meddle) printf '\033]52;c;c2VjcmV0\007\033[6n\033[c\033P$qm\033\\\033[?1004h\005meddled\n' ;;
    finish) echo 'RESULT: ok'; exit ;;
  esac
done"""


def put_to_work(yard, name="first"):
    ref = yard.add(name)
    eventually(lambda: f"{name} is ready" in yard.run("screen", SEAT, code=None).stdout)
    return ref


def attach(yard, *options, size=(25, 70)):
    return OnTerminal([yard.command, "attach", *options], yard.env, yard.root, Size(*size))


def assert_given_back(person):
    assert termios.tcgetattr(person.process.fd)[3] & termios.ICANON
    assert [mode for mode in Mode if person.screen.has_mode(mode)] == [Mode.VISIBLE_CURSOR]
    assert "is ready" not in person.screen.text()


def test_people_watch_type_and_resize_while_the_daemon_is_down(up):
    up.shop(AGENT)
    put_to_work(up)
    up.kill_daemon()
    with attach(up, SEAT) as person, attach(up, f"seat/{SEAT}", "--read-only") as watcher:
        for viewer in (person, watcher):
            viewer.until_shown("first is ready")
            viewer.until_shown("Ctrl-] detaches")
            assert b"38;2;1;2;3" in viewer.output
        watcher.type("finish\r")
        person.type("size\r")
        watcher.until_shown("size 24 70")
        assert not watcher.screen.has_mode(Mode.MOUSE_CLICKS)

        person.resize(31, 90)
        eventually(lambda: len(up.json("screen", SEAT)["lines"]) == 30)
        person.type("size\rmeddle\rhalf a thought")
        for text in ("size 30 90", "meddled", "half a thought"):
            person.until_shown(text)
        assert person.screen.has_mode(Mode.BRACKETED_PASTE)
        for forbidden in (b"\x1b]", b"\x1bP", b"[6n", b"\x1b[c", b"1004", b"\x05"):
            assert forbidden not in person.output

        person.type(DETACH)
        assert person.exit_code() == 0
        assert_given_back(person)
        seen = up.json("screen", SEAT)
        assert (len(seen["lines"]), seen["attached"], seen["typing"]) == (40, False, True)

        os.kill(watcher.process.pid, signal.SIGTERM)
        assert watcher.exit_code() == 130
        assert_given_back(watcher)


def test_a_viewer_outlasts_the_agent_and_its_holder(up):
    up.shop(AGENT)
    put_to_work(up)
    with attach(up, SEAT) as person:
        person.until_shown("first is ready")
        up.run("down", "--seats")
        person.until_shown("waiting for an agent")
        up.run("up")
        person.until_shown("first is ready")
        person.type("finish\r")
        person.until_shown("waiting for an agent")
        put_to_work(up, "second")
        person.until_shown("second is ready")


def test_a_seat_with_nothing_to_show_says_so(up):
    up.shop(AGENT)
    assert "does not exist" in up.run("attach", "nobody", code=2).stderr
    assert "is not a Seat" in up.run("screen", "repo/shop", code=2).stderr
    eventually(lambda: "has no running agent" in up.run("attach", SEAT, code=2).stderr)
    put_to_work(up)
    assert "needs a terminal" in up.run("attach", SEAT, code=2).stderr
