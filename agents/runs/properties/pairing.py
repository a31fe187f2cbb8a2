"""Which of a controller's policies each property is about."""

from collections.abc import Iterable, Mapping

from extraction import InputError, Property
from extraction.models.model import Model
from shepherd_env.frames import BEHAVIOUR_CODES


def pair_properties(
    models: Model | Mapping[str, Model],
    properties: Iterable[Property],
    behaviour: str | None = None,
) -> list[tuple[str | None, Model, Property]]:
    """Match each property with the policies that it is for, and check that it suits them.

    Args:
        models: Policies by behaviour, as from `Run.models`, or one model.
        properties: A property with no `behaviour` is for every policy.
        behaviour: Keep only this behaviour. For one model, it says which policy that is.

    Returns:
        The behaviour, the model and the property of each proof to make.

    Examples:
        >>> from agents import load_run, pair_properties
        >>> from extraction import Property, certify_property
        >>> claim = Property(when="behind_flock < 0", never="forward", behaviour="drive")
        >>> for name, model, each in pair_properties(load_run("open").models("small"), [claim]):
        ...     print(name, certify_property(model, each).verdict)
        drive holds
    """
    alone, properties = isinstance(models, Model), list(properties)
    policies: dict[str | None, Model] = (
        {None: models}
        if isinstance(models, Model)
        else {name: model for name, model in models.items() if behaviour in (None, name)}
    )
    named = sorted({each.behaviour for each in properties if each.behaviour})
    if alone and not behaviour and len(named) > 1:
        raise InputError(f"say which policy the model is: --behaviour {' or '.join(named)}.")
    for name in named:
        if name not in BEHAVIOUR_CODES:
            raise InputError(f"unknown behaviour {name!r}. Use collect or drive.")
        if not (behaviour or alone or name in policies):
            raise InputError(f"the run has no {name} policy. Check the behaviours.")
    pairs = [
        (name or each.behaviour, model, each)
        for each in properties
        for name, model in policies.items()
        if each.behaviour is None or (name or behaviour) in (None, each.behaviour)
    ]
    if not pairs:
        raise InputError(f"no property is for {behaviour}. Change --behaviour.")
    for _, model, each in pairs:
        each.conditions(model)
        (each.bounds if model.continuous else each.allowed)(model)
    return pairs
