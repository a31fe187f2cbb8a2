"""Groups of options, which a command takes as one dictionary of those that were given."""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, get_args, get_origin


@dataclasses.dataclass(frozen=True)
class Group:
    """Marks a parameter, as in `reading: Annotated[dict, Group(...)]`."""

    options: Mapping[str, Any]  # Typer's annotations, by name
    parse: Callable[[dict[str, Any]], dict[str, Any]] = dict

    def only(self, *names: str) -> "Group":
        return Group({name: self.options[name] for name in names}, self.parse)

    def without(self, *names: str) -> "Group":
        return self.only(*(name for name in self.options if name not in names))

    def parameters(self) -> list[inspect.Parameter]:
        return [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=False if get_args(option)[0] is bool else None,
                annotation=option,
            )
            for name, option in self.options.items()
        ]


def _group_of(parameter: inspect.Parameter) -> Group | None:
    marks = get_args(parameter.annotation) if get_origin(parameter.annotation) is Annotated else ()
    return next((mark for mark in marks if isinstance(mark, Group)), None)


def _was_given(value: Any) -> bool:
    return value is not None and value is not False and value != []


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer must see it, with a parameter for each option of each group."""
    groups, parameters = {}, []
    for name, parameter in inspect.signature(command).parameters.items():
        if group := _group_of(parameter):
            groups[name] = group
        parameters += group.parameters() if group else [parameter]

    @functools.wraps(command)
    def gathered(**arguments: Any) -> None:
        for name, group in groups.items():
            values = {option: arguments.pop(option) for option in group.options}
            arguments[name] = group.parse({k: v for k, v in values.items() if _was_given(v)})
        command(**arguments)

    vars(gathered)["__signature__"] = inspect.Signature(parameters)
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathered
