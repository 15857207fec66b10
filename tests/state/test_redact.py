import pytest

from state.redact import redact, redact_tokens

BODY = "aB3dE6gH9j" * 4
PEM = "-----BEGIN OPENSSH PRIVATE " + f"KEY-----\n{BODY}\n-----END OPENSSH PRIVATE KEY-----"


@pytest.mark.parametrize(
    "token",
    [
        *(prefix + BODY for prefix in ("sk-ant-api03-", "sk-proj-", "sk-", "ghp_", "github_pat_")),
        *(prefix + BODY for prefix in ("glpat-", "xoxb-", "sk_live_", "hf_", "pypi-AgE")),
        "AKIA" + "Q7" * 8,
        "npm_" + BODY[:36],
        f"eyJ{BODY}.eyJ{BODY}.{BODY}",
        PEM,
    ],
)
def test_a_vendors_token_is_replaced_wherever_it_stands(token):
    assert redact_tokens(f"x ({token}) y") == "x ([redacted]) y"


@pytest.mark.parametrize(
    "text",
    ["postgres://app:{}@db/x", "Authorization: Bearer {}", "DB_PASSWORD={}", '"api_key": "{}"'],
)
def test_a_labelled_value_is_replaced_in_output_but_not_in_specs(text):
    assert redact(text.format(BODY)) == text.format("[redacted]")
    assert redact_tokens(text.format(BODY)) == text.format(BODY)


@pytest.mark.parametrize(
    "text",
    [
        "task-" + "a1" * 20,
        "commit " + "0123456789abcdef" * 2 + "01234567",
        "token = next_token_of(stream)",
        "git@github.com:acme/shop.git",
        "http://127.0.0.1:8080/a@b",
        "AKIAIOSFODNN7" + "EXAMPLE",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text
