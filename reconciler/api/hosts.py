"""The methods that reach past the store, to holders and logins."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from controllers.context import Context
from controllers.seats import accounts, errands
from controllers.seats.controller import Seats
from controllers.seats.desk import Desk
from controllers.seats.drivers import VENDORS
from controllers.seats.drivers.protocol import SignIn
from controllers.seats.holder.client import HolderError
from reconciler.api import lookup
from schemas.account import Account
from schemas.api import LoginCommand, Logs, Named, Nothing, SendRequest, Sent, Slot, SlotRequest
from schemas.errors import refusal
from state import messages, objects
from state.records import Txn
from state.redact import redact


def logs(context: Context, request: Named) -> Logs:
    """What a seat's terminal has shown, which only its holder remembers."""
    with suppress(HolderError):
        holder = Desk(context.home, lookup.split(request["ref"])[1]).holder(context.cells.tokens)
        return Logs(text=redact(holder.text()))
    return Logs(text="")


def send(context: Context, request: SendRequest) -> Sent:
    person = lookup.operator()

    def write(txn: Txn) -> Sent:
        seat = lookup.seat(txn, request["ref"])
        return Sent(ref=seat.ref, id=messages.send(txn, person, seat, request["text"]))

    return context.store.write(write)


def heavy(context: Context, request: SlotRequest) -> Slot:
    holder = f"{lookup.operator()} {request['id']}"
    return Slot(held=errands.hold_heavy_slot(context, holder, request["keep"]))


def login(context: Context, request: Named) -> LoginCommand:
    if (name := lookup.split(request["ref"])[1]) in VENDORS:
        context.store.write(objects.default_account, name)
    account = _account(context, request)
    if account.spec.has_key:
        fix = "remove `apiKey` or `apiKeyFile` from it to sign in instead"
        raise refusal(f"{account.ref} uses an API key", fix)
    sign_in = SignIn.of(context.home, account)
    sign_in.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    plan = VENDORS[account.spec.agent].login(sign_in)
    return LoginCommand(ref=account.ref, argv=list(plan.argv), env=dict(plan.env))


def recheck(context: Context, request: Named) -> Nothing:
    context.store.write(accounts.recheck, _account(context, request))
    return {}


def stop_seats(context: Context, request: Nothing) -> Nothing:
    """For when the daemon is down; a running one would only start them again."""
    if context.home.endpoint.exists():
        raise refusal("the daemon is running", "run `yard down --seats`")
    context.jobs.recover()
    seats = Seats(context)
    with ThreadPoolExecutor(32) as pool:
        list(pool.map(seats.shut_down, seats.keys()))
    shutil.rmtree(context.home.sockets, ignore_errors=True)
    return {}


def _account(context: Context, request: Named) -> Account:
    with context.store.read() as db:
        account = lookup.existing(db, request["ref"])
    if not isinstance(account, Account):
        raise refusal(f"{account.ref} is not an Account")
    return account
