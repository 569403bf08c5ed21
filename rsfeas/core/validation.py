"""Settings read from files: a base for their pydantic models, and their errors in plain words."""

import difflib
import reprlib
from collections.abc import Callable, Sequence
from typing import Annotated, Any, NamedTuple, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Strict,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)
from pydantic_core import ErrorDetails

from rsfeas.core.errors import InputError, Unreadable, is_whole

MOST_CAUSES = 5

Model = TypeVar("Model", bound=BaseModel)

Whole = Annotated[int, Strict(), BeforeValidator(lambda n: int(n) if is_whole(n) else n)]
"""2.0 is taken as 2, but 1.9, "2" and true are refused."""

_TABLE = "must be a table of keys and values, not {input}"
_CAUSES = {
    "missing": "is missing",
    "extra_forbidden": "is not a known key",
    "unexpected_keyword_argument": "is not a known key",
    "union_tag_not_found": "needs the key {discriminator}",
    "union_tag_invalid": "has an unknown {discriminator}, '{tag}'. Choose from: {expected_tags}",
    "too_short": "has {actual_length} entries, but needs at least {min_length:,}",
    "too_long": "may have at most {max_length:,} entries",
    "greater_than": "must be above {gt:,.15g}, not {input}",
    "greater_than_equal": "must be at least {ge:,.15g}, not {input}",
    "less_than_equal": "must be at most {le:,.15g}, not {input}",
    "float_type": "must be a number, not {input}",
    "int_type": "must be a whole number, not {input}",
    "bool_type": "must be true or false, not {input}",
    "string_type": "must be text, not {input}",
    "tuple_type": "must be a list, not {input}",
    "model_type": _TABLE,
    "model_attributes_type": _TABLE,
    "dict_type": _TABLE,
}


def _numbers_as_numbers(data: Any, build: ValidatorFunctionWrapHandler) -> Any:
    built = build(data)
    for key, given in data.items() if isinstance(data, dict) else ():
        if isinstance(getattr(built, key, None), float | tuple):
            for one in given if isinstance(given, list | tuple) else [given]:
                if isinstance(one, bool | str):
                    raise InputError(f"{key} must be a number, not {reprlib.repr(one)}.")
    return built


STRICT_NUMBERS = WrapValidator(_numbers_as_numbers)
"""For a dataclass, in whose fields pydantic would take true as 1, and "1.250" as 1.25."""


class Settings(BaseModel):
    """Frozen data, in which a misspelt key is an error and not a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _hint_at_misspelt_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            unused = [name for name in cls.model_fields if name not in data]
            for key in data.keys() - cls.model_fields.keys():
                if near := difflib.get_close_matches(str(key).lower(), unused, n=1):
                    raise InputError(f"Unknown key {key!r}. Did you mean {near[0]!r}?")
        return data

    @model_validator(mode="before")
    @classmethod
    def _without_numpy(cls, data: Any) -> Any:
        return {key: _plain(data[key]) for key in data} if isinstance(data, dict) else data

    def changed(self, **changes: Any) -> Self:
        """A copy with some fields replaced, checked like a new one."""
        return validated(type(self), dict(self) | changes)


class Problem(NamedTuple):
    """`key` is such as "costs.order" or "listed (entry 2).s", and `words` follow its name."""

    key: str
    words: str
    is_sentence: bool = False

    def told(self, name: str) -> str:
        """In a sentence, with this `name` for the key."""
        if self.is_sentence:
            return f"In {name}: {self.words}" if name else self.words
        return f"{name or 'The content'} {self.words}."


class InvalidSettings(InputError):
    """It keeps its problems apart, so that a form can name its boxes in place of the keys."""

    problems: Sequence[Problem] = ()

    def reworded(self, name_of: Callable[[str], str]) -> str:
        """The message, with `name_of(key)` for each key."""
        return " ".join(dict.fromkeys(one.told(name_of(one.key)) for one in self.problems))


def validated(model: type[Model], data: Any, source: str = "") -> Model:
    """The data as that model, or one InputError that names the source, each key and its cause."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        details = error.errors(include_url=False)
        # A list whose entries were refused is also reported as too short.
        inner = {detail["loc"][:-1] for detail in details[: MOST_CAUSES + 1]}
        details = [detail for detail in details if detail["loc"] not in inner or not detail["loc"]]
        problems = [_problem(detail, data) for detail in details[:MOST_CAUSES]]
        if len(details) > MOST_CAUSES:
            problems.append(Problem("", "There are more problems after these.", is_sentence=True))
        message = " ".join(problem.told(problem.key) for problem in problems)
        refusal = InvalidSettings(f"{source}: {message}" if source else message)
        refusal.problems = problems
        raise refusal from None


def _plain(value: Any) -> Any:
    """NumPy's scalars and arrays, and pandas' columns, as Python's own."""
    return value.tolist() if hasattr(value, "tolist") else value


def _problem(detail: ErrorDetails, data: Any) -> Problem:
    if isinstance(detail["input"], Unreadable):
        return Problem("", detail["input"].fault, is_sentence=True)
    key, context = _key(detail, data), detail.get("ctx", {})
    if detail["type"] == "value_error":
        return Problem(key, str(context["error"]), is_sentence=True)
    given = reprlib.repr(detail["input"])
    if detail["type"] in _CAUSES:
        cause = _CAUSES[detail["type"]].format(**context, input=given)
    else:
        message = detail["msg"].removeprefix("Input ").removeprefix("String ")
        cause = f"{message.replace('should', 'must', 1)}, not {given}"
    return Problem(key, cause)


def _key(detail: ErrorDetails, data: Any) -> str:
    """The path as the user wrote it, without the steps that pydantic adds for unions."""
    key, steps = "", detail["loc"]
    for number, step in enumerate(steps, 1):
        if isinstance(data, list | tuple) and isinstance(step, int):
            key, data = f"{key} (entry {step + 1})", data[step] if step < len(data) else None
        elif isinstance(data, dict) and step in data:
            key, data = f"{key}.{step}", data[step]
        elif number == len(steps) and detail["type"] == "missing":
            key = f"{key}.{step}"
    return key.removeprefix(".")
