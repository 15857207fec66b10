import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from controllers.seats.holder.screen import SCROLLBACK_ROWS, Screen

ROWS, COLUMNS = 4, 10


def shown(*chunks, on_title=lambda title: None):
    screen = Screen(ROWS, COLUMNS, on_title)
    for chunk in chunks:
        screen.feed(chunk.encode() if isinstance(chunk, str) else chunk)
    return screen


@pytest.mark.parametrize(
    "sequence",
    [
        *("\x1b[?6n", "\x1b[?4m", "\x1b[?996n", "\x1b[?1007$p", "\x1b[>0q", "\x1b[2 q"),
        *("\x1b[<u", "\x1b[=0u", "\x1b[?u", "\x1b[>4;2m", "\x1b[38:2::1:2:3m", "\x1b[?3h"),
        *("\x1bP+q544e\x1b\\", "\x1b_Gi=1;AAAA\x1b\\", "\x1b]10;?\x07", "\x1b]8;;x\x1b\\"),
        *("\x1b[1;2;3A", "\x1b[7K", "\x1b(B", "\x1b=", "\x00", "\x01", "\x9b"),
        pytest.param("\x1bP" + "x" * 5000 + "\x1b\\", id="a long string"),
    ],
)
def test_a_sequence_that_changes_no_text_leaves_no_trace(sequence):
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
        pytest.param("a\x1bEb", "a\nb", id="next line"),
        pytest.param("main\x1b[?1049h\x1b[Hother", "other", id="alternate screen"),
        pytest.param("main\x1b[?1049h" + "x\r\n" * 9 + "\x1b[?1049l!", "main!", id="and back"),
    ],
)
def test_text(output, text):
    assert shown(output).text() == text


def test_scrolled_rows_leave_the_screen_but_not_the_text():
    screen = shown("a\r\nb  \x1b[S")
    assert screen.lines() == ("b", "", "", "")
    assert screen.text() == "a\nb"


def test_only_the_newest_scrollback_is_kept():
    numbers = [str(number) for number in range(SCROLLBACK_ROWS + 100)]
    assert shown("\r\n".join(numbers)).text().split("\n") == numbers[-SCROLLBACK_ROWS - ROWS :]


def test_every_title_is_reported():
    titles = []
    screen = shown("\x1b]0;◐ one\x07\x1b]2;✳ two\x1b\\\x1b]1;icon\x07", on_title=titles.append)
    assert titles[-2:] == ["◐ one", "✳ two"]
    assert screen.title == "✳ two"


def test_bracketed_paste_follows_the_mode():
    assert not shown().bracketed_paste
    assert shown("\x1b[?1004;2004h").bracketed_paste
    assert not shown("\x1b[?2004h\x1b[?2004l").bracketed_paste


control_sequences = st.builds(
    lambda private, numbers, final: f"\x1b[{private}{';'.join(map(str, numbers))}{final}",
    st.sampled_from(["", "", "?", ">"]),
    st.lists(st.sampled_from([0, 1, 2, 3, 4, 5, 6, 7, 20, 1049, 10**9]), max_size=3),
    st.sampled_from("@ABCDEFGHJKLMPSTXadefghlmnrsu"),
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
def test_any_output_is_survived_however_it_is_split(output, size):
    whole = shown(output)
    split = shown(*(output[at : at + size] for at in range(0, len(output), size)))
    assert (split.text(), split.lines(), split.title) == (whole.text(), whole.lines(), whole.title)
    whole.feed(b"\x1bcstill here")
    assert whole.lines() == ("still here", "", "", "")
