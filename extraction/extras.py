"""The line that installs a missing extra."""


def missing_extra(feature: str, extra: str) -> str:
    return (
        f'{feature} needs the {extra} extra. In the shepherd folder, run: pip install ".[{extra}]"'
    )
