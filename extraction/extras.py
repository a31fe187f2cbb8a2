"""The line that installs a missing extra."""


def missing_extra(feature: str, extra: str) -> str:
    command = f'pip install -c constraints.txt ".[{extra}]"'
    return f"{feature} needs the {extra} extra. In the shepherd folder, run: {command}"
