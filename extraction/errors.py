"""What this package raises."""


class InputError(ValueError):
    """A bad file, argument or state. Its one line says what is wrong and how to fix it.

    Examples:
        >>> from extraction import InputError, Inputs
        >>> try:
        ...     Inputs(low=[1], high=[0])
        ... except InputError as error:
        ...     print(error)
        Input 0 has low 1 above high 0. Swap them.
    """


class BudgetError(InputError):
    """An `InputError` for rules that would be larger than the `Budget` allows.

    Examples:
        >>> from agents import load_run
        >>> from extraction import Budget, BudgetError, extract
        >>> try:
        ...     rules = extract(load_run("paddock").drive, budget=Budget(rules=10))
        ... except BudgetError:
        ...     print("over the budget")
        over the budget
    """


class UnsuitedError(InputError):
    """A method cannot handle this network, though another can."""


class OutsideBoxWarning(UserWarning):
    """Rules were asked about states outside the box that they were made for.

    Examples:
        >>> import warnings
        >>> from extraction import OutsideBoxWarning
        >>> warnings.simplefilter("error", OutsideBoxWarning)  # make such a state an error
        >>> warnings.simplefilter("default", OutsideBoxWarning)
    """


class UnhelpfulListWarning(UserWarning):
    """A list is no more faithful than always taking its default action."""


def missing_extra(feature: str, extra: str) -> str:
    """The line that says how to install an extra."""
    command = f'pip install -c constraints.txt ".[{extra}]"'
    return f"{feature} needs the {extra} extra. In the shepherd folder, run: {command}"
