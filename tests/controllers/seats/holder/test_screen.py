import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from controllers.seats.holder.emulator import SCROLLBACK_ROWS
from controllers.seats.holder.protocol import Mode, Size
from controllers.seats.holder.screen import Screen
from tests.support.terminal import EMULATORS

ROWS, COLUMNS = 4, 10
STYLE = re.compile(r"\x1b\[[0-9;:]*m")


@pytest.fixture(scope="module", params=EMULATORS)
def shown(request):
    def shown(*chunks, on_title=lambda title: None, size=(ROWS, COLUMNS)):
        screen = Screen(request.param(Size(*size)), on_title)
        for chunk in chunks:
            screen.feed(chunk.encode() if isinstance(chunk, str) else chunk)
        return screen

    return shown


@pytest.mark.parametrize(
    "sequence",
    [
        *("\x1b[?6n", "\x1b[?4m", "\x1b[?996n", "\x1b[?1007$p", "\x1b[>0q", "\x1b[2 q"),
        *("\x1b[<u", "\x1b[=0u", "\x1b[?u", "\x1b[>4;2m", "\x1b[38:2::1:2:3m", "\x1b[?3h"),
        *("\x1bP+q544e\x1b\\", "\x1b_Gi=1;AAAA\x1b\\", "\x1b]10;?\x07", "\x1b]8;;x\x1b\\"),
        *("\x1b[1;2;3A", "\x1b[7K", "\x1b(B", "\x1b=", "\x00", "\x01", "\x9b"),
        *("\x1b[?40h\x1b[?3h", "\x1b[?7;040;03h"),
        pytest.param("\x1bP" + "x" * 5000 + "\x1b\\", id="a long string"),
    ],
)
def test_a_sequence_that_changes_no_text_leaves_no_trace(shown, sequence):
    output = f"a{sequence}b".encode()
    assert shown(output).text() == "ab"
    assert shown(*(bytes([byte]) for byte in output)).text() == "ab"


@pytest.mark.parametrize(
    ("output", "text"),
    [
        pytest.param("123456789 RESULT: ok\r\n\r\n", "123456789 RESULT: ok", id="wrapped"),
        pytest.param("1234567890\r\nx", "1234567890\nx", id="full but not wrapped"),
        pytest.param("x" * 95, "x" * 95, id="wrapped into the scrollback"),
        pytest.param("1234567890ab\x1b[Hx\x1b[K", "x\nab", id="wrap erased with the line"),
        pytest.param("1234567890ab\x1b[2J\x1b[Ha\r\nb", "a\nb", id="wrap erased with the screen"),
        pytest.param("⚠\ufe0f 日本 e\u0301", "⚠\ufe0f 日本 e\u0301", id="zero-width and wide"),
        pytest.param("a\x1b[T", "\na", id="scroll down"),
        pytest.param("a\x1b[sbc\x1b[uX\x1b[uY", "aYc", id="saved cursor"),
        pytest.param("a\x1b[M", "", id="line deleted"),
        pytest.param("a\x1b[3b", "aaaa", id="repeat"),
        pytest.param("\x1b(0lq\x1b(Bq", "┌─q", id="line drawing"),
        pytest.param("123456789日", "123456789日", id="wide at the edge"),
        pytest.param("old\r\n\n\n\nx\x1b[3J", "\n\n\nx", id="scrollback erased"),
        pytest.param("a\x1bEb", "a\nb", id="next line"),
        pytest.param("main\x1b[?1049h\x1b[Hother", "other", id="alternate screen"),
        pytest.param("main\x1b[?1049h" + "x\r\n" * 9 + "\x1b[?1049l!", "main!", id="and back"),
    ],
)
def test_text(shown, output, text):
    assert shown(output).text() == text


def test_scrolled_rows_leave_the_screen_but_not_the_text(shown):
    screen = shown("a\r\nb  \x1b[S")
    assert screen.lines() == ("b", "", "", "")
    assert screen.text() == "a\nb"


def test_only_the_newest_scrollback_is_kept(shown):
    lines = [f"{number:>100}" for number in range(4 * SCROLLBACK_ROWS)]
    screen = shown("old\r\n" * 9 + "\x1b[H", *(f"\r\n{line}" for line in lines), size=(40, 120))
    assert screen.text().split("\n") == lines[-SCROLLBACK_ROWS - 40 :]


def test_one_endless_line_keeps_its_place_on_the_screen(shown):
    screen = shown("ab\x1b[K", *["x" * 4001] * 100, "y\r\nend")
    assert screen.lines() == ("x" * 10, "x" * 10, "xxy", "end")


def test_a_smaller_screen_keeps_the_rows_near_the_cursor(shown):
    screen = shown("a\r\nb\r\nc")
    screen.resize(Size(2, 5))
    assert (screen.lines(), screen.text()) == (("b", "c"), "a\nb\nc")


def test_a_picture_has_colours_the_cursor_and_the_modes(shown):
    picture = shown("\x1b[?1;1004h\r\n \x1b[38;2;1;2;3mhi\x1b[m\r\n\x1b[48;2;4;5;6m  ").picture()
    assert [STYLE.sub("", row) for row in picture.rows] == ["", " hi", "  ", ""]
    assert "38;2;1;2;3" in picture.rows[1]
    assert "48;2;4;5;6" in picture.rows[2]
    assert (picture.cursor_row, picture.cursor_column) == (2, 2)
    assert picture.modes == [Mode.APPLICATION_CURSOR, Mode.VISIBLE_CURSOR]


def test_every_title_is_reported(shown):
    titles = []
    shown("\x1b]0;◐ one\x07\x1b]2;✳ two\x1b\\\x1b]1;icon\x07", on_title=titles.append)
    assert titles == ["◐ one", "✳ two"]


def test_bracketed_paste_follows_the_mode(shown):
    assert not shown().has_mode(Mode.BRACKETED_PASTE)
    assert shown("\x1b[?1004;2004h").has_mode(Mode.BRACKETED_PASTE)
    assert not shown("\x1b[?2004h\x1b[?2004l").has_mode(Mode.BRACKETED_PASTE)


control_sequences = st.builds(
    lambda private, numbers, final: f"\x1b[{private}{';'.join(map(str, numbers))}{final}",
    st.sampled_from(["", "", "?", ">"]),
    st.lists(st.sampled_from([0, 1, 2, 3, 4, 5, 6, 7, 20, 40, 1049, 10**9]), max_size=3),
    st.sampled_from("@ABCDEFGHJKLMPSTXabdefghlmnrsu"),
)
fragments = st.sampled_from(
    [*"\x1b\r\n\t\b\x07\x18\u200d\u0301日78cM", "\x1b[", "\x1b]0;", "\x1bP", "\x1b\\", "x" * 11]
)
outputs = st.lists(
    st.binary(max_size=8) | (control_sequences | fragments | st.text(max_size=8)).map(str.encode),
    max_size=40,
).map(b"".join)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(outputs, st.integers(1, 9))
def test_any_output_is_survived_however_it_is_split(shown, output, size):
    whole = shown(output)
    split = shown(*(output[at : at + size] for at in range(0, len(output), size)))
    assert (split.text(), split.lines()) == (whole.text(), whole.lines())
    for rows, columns in [(size + 1, size + 1), (ROWS, COLUMNS)]:
        whole.resize(Size(rows, columns))
        whole.feed(output)
        assert len(whole.lines()) == rows
        assert not re.search(r"[\x00-\x1f\x7f-\x9f]", STYLE.sub("", "".join(whole.picture().rows)))
    whole.feed(b"\x1bcstill here")
    assert whole.lines() == ("still here", "", "", "")
