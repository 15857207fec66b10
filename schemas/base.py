"""The model and field types that the other schemas are built from."""

from abc import abstractmethod
from datetime import UTC, datetime
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    WithJsonSchema,
)
from pydantic.alias_generators import to_camel

from schemas import durations


class Model(BaseModel):
    """Immutable, camelCase on the wire, and strict about unknown fields."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
        extra="forbid",
        frozen=True,
        defer_build=True,
    )

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Record(Model):
    """Anything the store keeps. Its class name and key identify it."""

    @property
    @abstractmethod
    def key(self) -> str: ...


def _from_rfc3339(value: object) -> object:
    return datetime.fromisoformat(value).timestamp() if isinstance(value, str) else value


def rfc3339(seconds: float) -> str:
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="microseconds").replace("+00:00", "Z")


def _checked_duration(text: str) -> str:
    if durations.seconds(text) <= 0:
        raise ValueError("must be longer than zero")
    return text


def _checked_name(text: str) -> str:
    if text.endswith(".lock"):
        raise ValueError('must not end in ".lock", which git reserves')
    return text


# Names become folders and git refs, on file systems that may ignore case.
NAME_PATTERN = r"^[a-z0-9]+(([_-]+|\.)[a-z0-9]+)*$"
MAX_NAME_LENGTH = 63

Name = Annotated[
    str, Field(pattern=NAME_PATTERN, max_length=MAX_NAME_LENGTH), AfterValidator(_checked_name)
]
Filled = Annotated[str, Field(pattern=r"\S")]
Duration = Annotated[
    str,
    AfterValidator(_checked_duration),
    WithJsonSchema({"type": ["string", "number"], "pattern": f"^({durations.PATTERN})$"}),
]
Time = Annotated[
    float,
    BeforeValidator(_from_rfc3339),
    PlainSerializer(rfc3339, return_type=str),
    WithJsonSchema({"type": "string"}),
]
# An editor reads `8080` and `true` as a number and a boolean; yard takes them as text.
Scalar = Annotated[str, WithJsonSchema({"type": ["string", "number", "boolean"]})]
