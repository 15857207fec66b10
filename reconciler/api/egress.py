"""The method that shows what would leave the host, by running the real sanitizer."""

from controllers.context import Context
from controllers.egress.deny_list import Closed
from controllers.egress.sanitizer import sanitize, unwrap
from schemas.api import Preview, PreviewRequest
from schemas.host import LOCAL, Host


def preview(context: Context, request: PreviewRequest) -> Preview:
    with context.store.read() as db:
        host = db.get(Host, LOCAL)
    try:
        text, tally = unwrap(sanitize(request["text"], host))
    except Closed as closed:
        return Preview(text=None, obstacle=str(closed), credentials=0, terms=0)
    return Preview(text=text, obstacle=None, credentials=tally.credentials, terms=tally.terms)
