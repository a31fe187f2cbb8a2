"""Properties: where some conditions hold, the action is always, or never, one of some actions.

A continuous action is always, or never, within some bounds.
"""

import contextlib
import dataclasses
import difflib
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import CoreSchema, SchemaValidator, ValidationError, core_schema

from extraction.errors import InputError
from extraction.files.decoding import decoded
from extraction.files.reading import check_format, reading
from extraction.files.writing import PathLike
from extraction.models.inputs import Inputs
from extraction.models.model import Model
from extraction.rules.parsing import parse_conditions
from extraction.rules.rule import Condition

FORMAT, VERSION = "shepherd-properties", 1
MAX_FILE_BYTES = 2**20
Actions = str | int | Sequence[str | int]
_EXAMPLE = 'Write lines such as: when = "x0 > 2" and never = "left"'
_INVISIBLE = str.maketrans("", "", "\u200b\ufeff\x1a")
_TYPOGRAPHIC = str.maketrans("\u00a0\u202f\u3000“”‘’−", "   \"\"''-")


def several(value: Any) -> tuple:
    return tuple(value) if isinstance(value, list | tuple) else (value,)


def _one_or_several(each: CoreSchema, min_length: int = 0) -> CoreSchema:
    listed = core_schema.list_schema(each, min_length=min_length)
    return core_schema.no_info_before_validator_function(several, listed)


_TEXT = core_schema.is_instance_schema(str)
_ACTION = core_schema.union_schema(
    [_TEXT, core_schema.int_schema(strict=True), core_schema.is_instance_schema(np.integer)]
)
_ACTIONS = (
    core_schema.nullable_schema(_one_or_several(_ACTION, min_length=1)),
    'names one action or more, such as "left" or ["left", "right"], or a bound: "torque <= 0"',
)
_KEYS = {  # each key's schema, and what an error says of it
    "name": (_TEXT, "is a text in quotes"),
    "when": (_one_or_several(_TEXT), 'is a text, such as "x0 > 2", or a list of them'),
    "always": _ACTIONS,
    "never": _ACTIONS,
    "behaviour": (core_schema.nullable_schema(_TEXT), "is a text in quotes"),
}


def _check(keys: dict[str, Any]) -> None:
    """Raise pydantic's first error about a property's keys as one line."""
    fields = {key: core_schema.typed_dict_field(_KEYS[key][0]) for key in keys if key in _KEYS}
    table = core_schema.typed_dict_schema(fields, extra_behavior="forbid")
    try:
        SchemaValidator(table).validate_python(keys)
    except ValidationError as errors:
        key = str(errors.errors()[0]["loc"][0])
        if key in _KEYS:
            message = f"{key} {_KEYS[key][1]}, not {keys[key]!r}."
        elif close := difflib.get_close_matches(key.lower(), _KEYS, n=1):
            message = f"unknown key {key!r}. Did you mean {close[0]!r}?"
        else:
            message = f"unknown key {key!r}. Use {', '.join(_KEYS)}."
        raise InputError(f"{keys['name']!r}: {message}") from None


@dataclasses.dataclass(frozen=True)
class Property:
    """A claim for `certify_property`: where `when` holds, an action is always or never taken.

    For a continuous action, `always` and `never` bound its outputs, as in `"-1 <= torque <= 1"`.
    In a list of such texts, each must always hold, or each must never hold.

    Args:
        name: What results and errors call it.
        when: Linear conditions such as `"speed > 2 and x - 0.5 y <= 3"`, or a list of such texts
            that must all hold. Without it, the property is about the whole box.
        always: The action that must be taken, or a list of those allowed, by name or by index.
        never: The action, or the actions, that must not be taken. Give this or `always`.
        behaviour: Which of a run's policies it is for.

    Raises:
        InputError: A value has the wrong type, or not exactly one of `always` and `never` is given.

    Examples:
        >>> from agents import load_run
        >>> from extraction import Property
        >>> claim = Property(when="centre_distance > 80", never=["north", "east"])
        >>> claim.allowed(load_run("paddock").drive).tolist()
        [False, True, False, True]
    """

    name: str = "property"
    when: str | Sequence[str] = ()
    always: Actions | None = None
    never: Actions | None = None
    behaviour: str | None = None

    def __post_init__(self) -> None:
        _check(vars(self))
        if (self.always is None) == (self.never is None):
            raise self._error('give either always or never, such as: never = "left"')

    def _error(self, message: str) -> InputError:
        return InputError(f"{self.name!r}: {message}")

    @property
    def texts(self) -> tuple[str, ...]:
        """`when`, as a tuple of texts."""
        return several(self.when)

    def conditions(self, model: Model) -> list[Condition]:
        """Read `when` against a model's inputs.

        Args:
            model: The rules or the network whose inputs the conditions name.

        Returns:
            The conditions, which must all hold.
        """
        try:
            return [c for text in self.texts for c in parse_conditions(text, model.inputs)]
        except InputError as error:
            raise self._error(str(error)) from None

    def bounds(self, model: Model) -> list[list[Condition]]:
        """Read `always` or `never` against a continuous action's outputs.

        Args:
            model: The laws or the network whose outputs the bounds name.

        Returns:
            The conditions of each text.
        """
        names, decision, found = model.actions, model.decision, []
        outputs = Inputs([-np.inf] * len(names), [np.inf] * len(names), names)
        for text in several(self.never if self.always is None else self.always):
            if not (isinstance(text, str) and re.search("[<>≤≥=]", text)):
                key = "never" if self.always is None else "always"
                raise self._error(
                    f"{text!r} is a choice, and this action is continuous ({', '.join(names)}). "
                    f'In your own property, bound an output: {key} = "{names[0]} > 0"'
                )
            try:
                found.append(parse_conditions(text, outputs))
            except InputError as error:
                message = re.sub(r"\binput\b", "output", str(error))  # the parser's word
                raise self._error(message) from None
            for used in (np.flatnonzero(each.weights) for each in found[-1]):
                if len(used) > 1 and np.isfinite([decision.low, decision.high])[:, used].any():
                    raise self._error("a clipped or squashed output takes no sum. Bound it alone.")
        return found

    def allowed(self, model: Model) -> np.ndarray:
        """Which of the model's actions the property allows.

        Args:
            model: The rules or the network whose actions the property names.

        Returns:
            One boolean for each action.
        """
        if model.continuous:
            raise self._error("a continuous action has no choices to allow. Use bounds.")
        named, actions = np.zeros(len(model.actions), bool), model.actions
        for action in several(self.never if self.always is None else self.always):
            if action in actions:
                named |= [name == action for name in actions]
            elif isinstance(action, str) or not 0 <= action < len(actions):
                raise self._error(f"unknown action {action!r}. Choose from {', '.join(actions)}.")
            elif str(action) in actions and actions[action] != str(action):
                raise self._error(f'{action} may be an index or a name. Use a name: "{action}".')
            else:
                named[action] = True
        return ~named if self.always is None else named


def _property(table: Any, number: int, shared: dict[str, Any]) -> Property:
    if not isinstance(table, dict):
        raise InputError("start each property with a line that says [[property]].")
    _check(keys := {"name": f"property {number}"} | shared | table)
    return Property(**keys)


def _parse_toml(text: str) -> dict[str, Any]:
    """Valid TOML is read as it is. Any other may have a page's spaces, quotes or code fence."""
    text = text.translate(_INVISIBLE)
    with contextlib.suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(text)
    try:
        return tomllib.loads(re.sub("(?m)^```.*", "", text.translate(_TYPOGRAPHIC)))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{error}. {_EXAMPLE}") from None


def load_properties(path: PathLike) -> list[Property]:
    """Read a TOML file of `[[property]]` tables, or of one property's keys alone.

    Args:
        path: The file. Its keys are the parameters of `Property`. A `behaviour` above the first
            `[[property]]` applies to all of them.

    Returns:
        The properties, in the file's order. Those without a name are numbered.

    Raises:
        InputError: The file cannot be read, or has a mistake.

    Examples:
        >>> from pathlib import Path
        >>> from extraction import load_properties
        >>> with Path("mine.toml").open("w") as file:
        ...     print('when = "gap < 10"', file=file)
        ...     print('always = "brake"', file=file)
        >>> [(claim.name, claim.when, claim.always) for claim in load_properties("mine.toml")]
        [('property 1', 'gap < 10', 'brake')]
    """
    with reading(path := Path(path), "a property file"):
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError("it is over the limit of 1 MB for properties. Split it.")
        content = _parse_toml(decoded(path.read_bytes()))
        header = {"format": content.pop("format", FORMAT), "version": content.pop("version", 1)}
        if type(header["version"]) is not int or header["format"] != FORMAT:
            raise InputError("its version is a whole number, and it needs no format: version = 1")
        check_format(header, FORMAT, VERSION)
        if "properties" in content:
            raise InputError("write [[property]] above each one, not [[properties]].")
        if "property" not in content:
            content = {"property": [content] if content else []}
        tables = several(content.pop("property"))
        for key in sorted(content.keys() - {"behaviour"}):
            raise InputError(f"{key!r} stands before the first [[property]]. Move or remove it.")
        if not tables:
            raise InputError(f"it holds no property. {_EXAMPLE}")
        return [_property(table, number, content) for number, table in enumerate(tables, 1)]
