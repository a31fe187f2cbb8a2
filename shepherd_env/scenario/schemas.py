"""What a key may hold, as pydantic schemas, and pydantic's errors as one line.

These are schemas of pydantic's core, which imports in a fifth of the time that its models take.
"""

import dataclasses
import numbers
from collections.abc import Mapping
from typing import Any

from pydantic_core import CoreSchema, SchemaValidator, ValidationError, core_schema

from shepherd_env.errors import SettingError, unknown


def described(schema: CoreSchema, words: str) -> CoreSchema:
    """`schema`, whose every error says that the value must be `words`."""
    return core_schema.custom_error_schema(schema, "key", custom_error_message=f"must be {words}")


def _numeric(schema: CoreSchema, *types: type) -> CoreSchema:
    """Pydantic's strict numbers refuse NumPy's integers, and its lax ones take True and "2"."""

    def guard(value: object) -> object:
        return value if isinstance(value, types) and not isinstance(value, bool) else None

    return core_schema.no_info_before_validator_function(guard, schema)


def whole(low: int, high: int) -> CoreSchema:
    schema = _numeric(core_schema.int_schema(ge=low, le=high), numbers.Integral, float)
    return described(schema, f"a whole number from {low:,} to {high:,}")


def number(low: float, high: float) -> CoreSchema:
    schema = _numeric(core_schema.float_schema(ge=low, le=high, allow_inf_nan=False), numbers.Real)
    return described(schema, f"a number from {low:g} to {high:g}")


FLAG = described(core_schema.bool_schema(strict=True), "true or false")


def schemas_of(kind: type) -> dict[str, CoreSchema]:
    """The schema of each field of a dataclass that is written `Annotated[type, schema]`."""
    fields = dataclasses.fields(kind)
    return {x.name: schema for x in fields for schema in getattr(x.type, "__metadata__", ())}


def checked(given: Mapping[str, Any], schemas: Mapping[str, CoreSchema]) -> dict[str, Any]:
    """`given` with its values converted, or a `SettingError` that names its first bad key."""
    fields = {key: core_schema.typed_dict_field(schemas[key]) for key in given if key in schemas}
    table = core_schema.typed_dict_schema(fields, extra_behavior="forbid")
    try:
        return SchemaValidator(table).validate_python(given)
    except ValidationError as errors:
        error = errors.errors()[0]
    key = error["loc"][0]
    if key not in schemas:
        raise unknown("key", key, schemas)
    if error["type"] == "key":
        raise SettingError(f"{key} {error['msg']}, not {error['input']!r}.")
    raise SettingError(f"{key}: {error['msg'].removeprefix('Value error, ')}")
