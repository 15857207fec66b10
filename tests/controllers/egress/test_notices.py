import hashlib
import json

import pytest

from controllers.context import Context
from controllers.egress.controller import EgressHealth
from controllers.egress.notices import HANDLER, Notices, Sender
from schemas.backoff import MAX_DELAY_SECONDS
from schemas.egress import Notice
from schemas.host import Host
from schemas.records import Decision, Effect
from state import audit
from state.outbox import Outbox
from state.records import Txn
from tests.support.stored import apply, get, read
from tests.support.webhook import Webhook
from tests.support.yard import as_yaml, spec


@pytest.fixture
def server(store):
    with Webhook() as started:
        apply(store, spec("Host", "local", notify={"webhook": started.url}))
        yield started


def ask(store, id="1", question="Land it?"):
    decision = Decision(subject="work/a", id=id, kind="land", question=question, asked_at=0)
    store.write(Txn.put, decision)


def tick(store):
    """With new controllers each time, as after a restart."""
    context = Context(None, store, None, None, None, None)
    for it in (Notices(context), Outbox(store, {HANDLER: Sender(context)}), EgressHealth(context)):
        for key in list(it.keys()):
            it.reconcile(key)
    return get(store, Host, "local")


def logged(store):
    with store.read() as db:
        return audit.search(db, {"action": "egress.*", "limit": 100})


def test_each_decision_is_announced_once_and_logged_without_its_text(store, server):
    for id in "1122":
        ask(store, id, f"Land {id}?")
        tick(store)
    assert server.bodies == [{"text": f"work/a waits for you: Land {id}?"} for id in "12"]
    assert "Land" not in str(rows := logged(store))
    digest = hashlib.sha256(server.bodies[0]["text"].encode()).hexdigest()
    assert json.loads(rows[0]["data"])["sha256"] == digest


@pytest.mark.parametrize("status", [500, 404, 302, 307])
def test_a_refusal_is_retried_with_backoff_and_no_redirect_is_followed(
    store, server, clock, status
):
    server.status = status
    ask(store)
    tick(store)
    assert str(status) in tick(store).condition("Degraded").message
    assert len(server.bodies) == 1
    for server.status in (status, 204, 204):
        clock.advance(MAX_DELAY_SECONDS)
        host = tick(store)
    assert server.paths == ["/hook/unguessable?topic=1"] * 3
    assert host.holds("Egress") and not host.condition("Degraded")
    assert [row["action"] for row in logged(store)] == ["egress.failed", "egress.sent"]


def test_a_server_that_is_down_is_named_without_its_address(store):
    with Webhook() as gone:
        apply(store, spec("Host", "local", notify={"webhook": gone.url}))
    ask(store)
    message = tick(store).condition("Egress").message
    assert message == "the webhook cannot be reached (ConnectionRefusedError)"


def test_nothing_is_sent_or_kept_for_a_decision_answered_meanwhile(store, server, clock):
    server.status = 503
    ask(store)
    tick(store)
    store.write(Txn.delete, Decision, "work/a")
    clock.advance(MAX_DELAY_SECONDS)
    assert tick(store).holds("Egress")
    assert len(server.bodies) == 1
    with store.read() as db:
        assert db.keys(Effect) == db.keys(Notice) == []


def test_a_webhook_that_is_removed_and_named_again_misses_nothing(store, server):
    server.status = 503
    ask(store)
    tick(store)
    apply(store, spec("Host", "local"))
    assert not tick(store).status.conditions
    server.status = 200
    apply(store, spec("Host", "local", notify={"webhook": server.url}))
    tick(store)
    assert len(server.bodies) == 2


def test_a_notice_waits_for_its_deny_list(store, server, tmp_path):
    listed = tmp_path / "deny.txt"
    fields = {"notify": {"webhook": server.url}, "egress": {"denyList": str(listed)}}
    apply(store, spec("Host", "local", **fields))
    ask(store, question="Land Falcon?")
    assert tick(store).condition("Egress").reason == "DenyListMissing"
    assert not server.bodies
    listed.write_text("falcon")
    assert tick(store).holds("Egress")
    assert server.bodies == [{"text": "work/a waits for you: Land [redacted]?"}]


@pytest.mark.parametrize(
    "webhook",
    ["ftp://a", "http://", "http://me:hidden@a/", "http://a:99999", {"secret": "A B"}, {}, ["a"]],
)
def test_a_bad_webhook_is_one_clear_problem(webhook):
    (problem,) = read(as_yaml(spec("Host", "local", notify={"webhook": webhook}))).problems
    assert "notify.webhook must be" in problem.cause
    assert "hidden" not in problem.cause
