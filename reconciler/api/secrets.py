"""The methods that set, list and delete secrets. None returns a value."""

from pydantic import TypeAdapter, ValidationError

from controllers.context import Context
from reconciler.api import lookup
from schemas import api
from schemas.api import Nothing, SecretName, Secrets, SecretTimes, SetSecretRequest
from schemas.base import MAX_NAME_LENGTH, Name, rfc3339
from schemas.errors import refusal
from schemas.secret import SealedSecret
from state.redact import redact_tokens
from state.secrets import Secret
from state.vault_key import VaultError


def set_secret(context: Context, request: SetSecretRequest) -> Nothing:
    name, value = _checked_name(request["name"]), _checked_value(request["value"])
    try:
        context.vault.set(name, value, lookup.operator())
    except VaultError as error:
        raise refusal(error.cause, error.fix) from None
    return {}


def list_secrets(context: Context, request: Nothing) -> Secrets:
    with context.store.read() as db:
        found = db.all(SealedSecret)
    return Secrets(
        items=[
            SecretTimes(name=s.name, createdAt=rfc3339(s.created_at), setAt=rfc3339(s.updated_at))
            for s in found
        ]
    )


def delete_secret(context: Context, request: SecretName) -> Nothing:
    if not context.vault.delete(name := _checked_name(request["name"]), lookup.operator()):
        raise refusal(f'there is no secret "{name}"', "see `yard secret list`")
    return {}


def _checked_name(name: str) -> str:
    """A bad name is not repeated: it may be the value, typed in the wrong place."""
    if redact_tokens(name) != name:
        raise refusal("the name looks like a credential", "give a name, and the value on stdin")
    try:
        return TypeAdapter[str](Name).validate_python(name)
    except ValidationError:
        fix = f"use up to {MAX_NAME_LENGTH} lower-case letters and digits, joined by -, _ or ."
        raise refusal("that is not a name for a secret", fix) from None


def _checked_value(value: str) -> Secret:
    if not value.strip():
        raise refusal("the value is empty", "pipe it in, type it at the prompt or use --from-file")
    if len(value.encode()) > api.MAX_SECRET_BYTES:
        cause = f"the value is over {api.MAX_SECRET_BYTES >> 10} KiB"
        raise refusal(cause, "keep anything larger in a file")
    if "\0" in value:
        raise refusal("the value holds a NUL, as no variable can", "encode it, such as in base64")
    return Secret(value)
