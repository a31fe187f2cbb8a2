"""What a user runs. This file imports nothing, so that `shepherd --help` is quick.

The public modules are `experiments.figures`, `experiments.replay`, `experiments.results` and
`experiments.study`.
"""

__all__: list[str] = []
