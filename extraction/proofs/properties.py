"""Properties: where some conditions hold, the action is always, or never, one of some actions."""

import dataclasses
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from extraction.errors import InputError
from extraction.files.decoding import decoded
from extraction.files.reading import check_format, reading
from extraction.files.writing import PathLike
from extraction.models.model import Model
from extraction.rules.parsing import parse_conditions
from extraction.rules.rule import Condition

FORMAT, VERSION = "shepherd-properties", 1
MAX_FILE_BYTES = 2**20
Actions = str | int | Sequence[str | int]
_EXAMPLE = 'Write lines such as: when = "x0 > 2" and never = "left"'


def _several(value: Any) -> tuple:
    return tuple(value) if isinstance(value, list | tuple) else (value,)


@dataclasses.dataclass(frozen=True)
class Property:
    """Give `always` or `never`: an action, or several, by name or by index.

    `when` is a text such as "speed > 2 and x - 0.5 y <= 3", or several that must all hold. Without
    it the property is about the whole box. `behaviour` says which of a run's policies it is for.
    """

    name: str = "property"
    when: str | Sequence[str] = ()
    always: Actions | None = None
    never: Actions | None = None
    behaviour: str | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and isinstance(self.behaviour, str | None)):
            raise InputError("A property's name and behaviour are texts. Put them in quotes.")
        if not all(isinstance(text, str) for text in self.texts):
            raise self._error('when is a text, such as "x0 > 2", or a list of them.')
        if (self.always is None) == (self.never is None):
            raise self._error('give either always or never, such as: never = "left"')
        if not self._named or not all(
            type(x) is not bool and isinstance(x, str | int | np.integer) for x in self._named
        ):
            raise self._error('name one action or more, such as "left" or ["left", "right"].')

    def _error(self, message: str) -> InputError:
        return InputError(f"{self.name!r}: {message}")

    @property
    def texts(self) -> tuple[str, ...]:
        return _several(self.when)

    @property
    def _named(self) -> tuple:
        return _several(self.never if self.always is None else self.always)

    def conditions(self, model: Model) -> list[Condition]:
        try:
            return [c for text in self.texts for c in parse_conditions(text, model.inputs)]
        except InputError as error:
            raise self._error(str(error)) from None

    def allowed(self, model: Model) -> np.ndarray:
        """Which of the model's actions the property allows."""
        named, actions = np.zeros(len(model.actions), bool), model.actions
        for action in self._named:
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
    keys = [field.name for field in dataclasses.fields(Property)]
    if not isinstance(table, dict):
        raise InputError("start each property with a line that says [[property]].")
    for key in sorted(table.keys() - set(keys)):
        raise InputError(f"property {number} has an unknown key {key!r}. Use {', '.join(keys)}.")
    return Property(**{"name": f"property {number}"} | shared | table)


def load_properties(path: PathLike) -> list[Property]:
    """Read a TOML file of `[[property]]` tables, or of one property's keys alone."""
    with reading(path := Path(path), "a property file"):
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError("it is over the limit of 1 MB for properties. Split it.")
        try:
            content = tomllib.loads(decoded(path.read_bytes()))
        except tomllib.TOMLDecodeError as error:
            raise InputError(f"{error}. {_EXAMPLE}") from None
        header = {"format": content.pop("format", FORMAT), "version": content.pop("version", 1)}
        if type(header["version"]) is not int or header["format"] != FORMAT:
            raise InputError("its version is a whole number, and it needs no format: version = 1")
        check_format(header, FORMAT, VERSION)
        if "properties" in content:
            raise InputError("write [[property]] above each one, not [[properties]].")
        if "property" not in content:
            content = {"property": [content] if content else []}
        tables = _several(content.pop("property"))
        for key in sorted(content.keys() - {"behaviour"}):
            raise InputError(f"{key!r} stands before the first [[property]]. Move or remove it.")
        if not tables:
            raise InputError(f"it holds no property. {_EXAMPLE}")
        return [_property(table, number, content) for number, table in enumerate(tables, 1)]
