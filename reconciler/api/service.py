"""The API's methods, reached over HTTP or, with the daemon down, called directly."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic import TypeAdapter, ValidationError

from controllers.context import Context
from reconciler.api import (
    audit,
    decisions,
    egress,
    hosts,
    listing,
    reading,
    secrets,
    steering,
    terminals,
    why,
    writing,
)
from schemas import api
from schemas.api import Json, Method, Reply, Request
from schemas.errors import Problem, Refusal, refusal

Handler = Callable[[Context, Request], Reply]


def _route(
    method: Method[Request, Reply], handler: Handler[Request, Reply]
) -> tuple[str, tuple[Method[Any, Any], Handler[Any, Any]]]:
    """Here the type checker proves that a handler fits its method."""
    return method.name, (method, handler)


_ROUTES = dict(
    [
        _route(api.STATUS, reading.status),
        _route(api.LIST, listing.list_objects),
        _route(api.TABLE, listing.table),
        _route(api.WATCH, listing.watch),
        _route(api.WHY, why.why),
        _route(api.DESCRIBE, reading.describe),
        _route(api.WAIT, reading.wait),
        _route(api.EVENTS, reading.events),
        _route(api.SUSPEND, steering.suspend),
        _route(api.SYNC, steering.sync),
        _route(api.SYNCED, steering.synced),
        _route(api.VALIDATE, writing.validate),
        _route(api.PLAN, writing.dry_run),
        _route(api.DIFF, writing.diff),
        _route(api.APPLY, writing.apply),
        _route(api.DELETE, writing.delete),
        _route(api.ADD_WORK, writing.add_work),
        _route(api.QUESTIONS, decisions.waiting),
        _route(api.REVIEW, decisions.review),
        _route(api.ANSWER, decisions.answer),
        _route(api.LOGS, hosts.logs),
        _route(api.SCREEN, terminals.screen),
        _route(api.SEND, hosts.send),
        _route(api.HEAVY, hosts.heavy),
        _route(api.LOGIN, hosts.login),
        _route(api.RECHECK, hosts.recheck),
        _route(api.STOP_SEATS, hosts.stop_seats),
        _route(api.VERIFY_AUDIT, audit.verify),
        _route(api.SEARCH_AUDIT, audit.search),
        _route(api.SET_SECRET, secrets.set_secret),
        _route(api.LIST_SECRETS, secrets.list_secrets),
        _route(api.DELETE_SECRET, secrets.delete_secret),
        _route(api.PREVIEW_EGRESS, egress.preview),
    ]
)


@dataclass(frozen=True)
class Service:
    context: Context

    def parse(self, method: str, body: bytes) -> Json:
        if method not in _ROUTES:
            raise refusal(
                f"the daemon has no method {method}", "restart it: `yard down && yard up`"
            )
        try:
            return _adapter(method).validate_json(body, extra="forbid")
        except ValidationError as invalid:
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in invalid.errors())
            raise Refusal(Problem(f"bad request: {fault}") for fault in faults) from None

    def call(self, method: str, request: Json) -> Json:
        reply: Json = _ROUTES[method][1](self.context, request)
        return reply


@cache
def _adapter(method: str) -> TypeAdapter[Json]:
    return TypeAdapter(_ROUTES[method][0].request)
