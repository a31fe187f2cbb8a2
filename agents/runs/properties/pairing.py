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
    """Each property with the policies that it is for. All are checked before any is proved."""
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
        each.allowed(model)
    return pairs
