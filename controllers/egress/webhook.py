"""The webhook transport, and the only module that may import an HTTP client."""

import json
from contextlib import closing

from controllers.egress.sanitizer import Sanitized, unwrap
from schemas.controller import Transient
from schemas.egress import split_webhook

TIMEOUT_SECONDS = 10


class Undelivered(Transient):
    """Its message quotes neither the URL, which may be a secret, nor the server."""


def post(url: str, message: Sanitized) -> None:
    # Not urllib, which would follow a redirect to a place that no spec names.
    from http.client import HTTPConnection, HTTPException, HTTPSConnection

    text, _ = unwrap(message)
    try:
        tls, host, port, target = split_webhook(url.strip())
    except ValueError as invalid:
        raise Undelivered(f"the webhook {invalid}") from None
    connect = HTTPSConnection if tls else HTTPConnection
    body, headers = json.dumps({"text": text}).encode(), {"Content-Type": "application/json"}
    try:
        with closing(connect(host, port, timeout=TIMEOUT_SECONDS)) as connection:
            connection.request("POST", target, body, headers)
            status = connection.getresponse().status
    except (OSError, HTTPException, UnicodeError) as error:
        raise Undelivered(f"the webhook cannot be reached ({type(error).__name__})") from None
    if status // 100 != 2:
        advice = ", a redirect, which is never followed" if status // 100 == 3 else ""
        raise Undelivered(f"the webhook answered {status}{advice}")
