"""The schemas of a study file's texts and lists, and the keys of tables' options and methods."""

from collections.abc import Collection
from typing import Any, get_args, get_type_hints

from pydantic_core import CoreSchema, core_schema

from extraction.methods.settings import SELECTIONS, MethodSettings
from shepherd_env.errors import unknown
from shepherd_env.scenario.schemas import FLAG, described, number, whole

MAX_NAME = 80
_CONTROL = r"\x00-\x1f\x7f-\x9f\u2028\u2029"
_LINE = rf"^[^{_CONTROL}]*[^\s{_CONTROL}][^{_CONTROL}]*$"  # not blank, and no control character

TEXT = described(core_schema.str_schema(pattern=_LINE), "one line of text in quotes")
NAME = described(
    core_schema.str_schema(pattern=_LINE, max_length=MAX_NAME),
    f"one line of text in quotes, of at most {MAX_NAME} characters",
)
_COLUMN = described(
    core_schema.union_schema([core_schema.int_schema(strict=True), TEXT]),
    "a whole number or one line of text in quotes",
)


def choice(known: Collection[str]) -> CoreSchema:
    def check(value: str) -> str:
        if value not in known:
            raise unknown("value", value, known)
        return value

    return core_schema.no_info_after_validator_function(check, TEXT)


def listed(each: CoreSchema, *, distinct: bool = True, empty: bool = False) -> CoreSchema:
    """A list, as a tuple. One value alone stands for a list of it."""

    def check(value: Any, validate: core_schema.ValidatorFunctionWrapHandler) -> tuple:
        values = validate(value if isinstance(value, list) else [value])
        if not values and not empty:
            raise ValueError("the list is empty. Give at least one value.")
        return tuple(dict.fromkeys(values) if distinct else values)

    return core_schema.no_info_wrap_validator_function(check, core_schema.list_schema(each))


READING_KEYS: dict[str, CoreSchema] = {
    "label": _COLUMN,
    "drop": listed(_COLUMN, empty=True),
    "categorical": listed(_COLUMN, empty=True),
    "missing": listed(_COLUMN, empty=True),
    "separator": core_schema.no_info_plain_validator_function(str),
    "decimal": TEXT,
    "header": _COLUMN,
    "encoding": TEXT,
    "sheet": _COLUMN,
}
_BY_TYPE = {bool: FLAG, int: whole(1, 10**9), float: number(0, 1e300), str: TEXT}
METHOD_KEYS: dict[str, CoreSchema] = {
    "use": TEXT,
    **{name: _BY_TYPE[get_args(kind)[0]] for name, kind in get_type_hints(MethodSettings).items()},
    # `MethodSettings` checks these too, but names them as flags.
    "bins": whole(2, 100),
    "precision": number(0.5, 0.995),
    "threshold": number(0, 1),
    "min_fidelity": number(0, 1),
    "selection": choice(SELECTIONS),
}
