"""What this package raises."""


class InputError(ValueError):
    """A bad file, argument or state. The message is one line, with the cause and the mend."""


class BudgetError(InputError):
    """The rules would be larger than the budget allows."""


class UnsuitedError(InputError):
    """A method cannot handle this network, though another can."""


class OutsideBoxWarning(UserWarning):
    """Rules were asked about states outside the box that they were made for."""


def missing_extra(feature: str, extra: str) -> str:
    """The line that says how to install an extra."""
    command = f'pip install -c constraints.txt ".[{extra}]"'
    return f"{feature} needs the {extra} extra. In the shepherd folder, run: {command}"
