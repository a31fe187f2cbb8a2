"""The peer of `compact`: scikit-learn's tree trained by DAgger, as VIPER does (Bastani, 2018)."""

from collections.abc import Iterator, Mapping

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from extraction import Network
from extraction.evaluation.trials import Drafts, Trials
from extraction.rules.draft import Draft

_ROUNDS, _FIRST_STATES = 12, 20_000


def as_draft(tree: DecisionTreeClassifier) -> Draft:
    """A rule for each leaf."""
    nodes, axes = tree.tree_, np.eye(tree.n_features_in_ + 1)

    def leaves(node: int, path: list[np.ndarray]) -> Iterator[tuple[list[np.ndarray], int]]:
        if nodes.children_left[node] < 0:
            yield path, tree.classes_[nodes.value[node, 0].argmax()]
            return
        above = axes[nodes.feature[node]] + axes[-1] * nodes.threshold[node]
        yield from leaves(nodes.children_right[node], [*path, above])
        yield from leaves(nodes.children_left[node], [*path, -above])

    paths, actions = zip(*leaves(0, []), strict=True)
    owners = [rule for rule, path in enumerate(paths[:-1]) for _ in path]
    tests = np.reshape([test for path in paths[:-1] for test in path], (-1, len(axes)))
    return Draft(tests, np.array(owners, int), np.array(actions))


def viper(
    trials: Trials, networks: Mapping[str, Network], leaves: Mapping[str, int], seed: int
) -> Drafts:
    """For each network, the most faithful tree of any round, with VIPER's weights or without."""
    first, checks = trials.review(None).states, trials.review(None).states
    found: dict[str, list[Draft]] = {name: [] for name in networks}
    for weighted in (True, False):
        states = {name: first[name][:_FIRST_STATES] for name in networks}
        for _ in range(_ROUNDS):
            for name, network in networks.items():
                scores = network.scores(states[name])
                tree = DecisionTreeClassifier(
                    max_leaf_nodes=max(leaves[name], 2), random_state=seed
                )
                weights = np.ptp(scores, axis=1) if weighted else None
                found[name].append(as_draft(tree.fit(states[name], scores.argmax(1), weights)))
            seen = trials.watch({name: drafts[-1] for name, drafts in found.items()})
            states = {name: np.vstack([states[name], seen[name]]) for name in networks}
    return {name: _most_faithful(found[name], x, checks[name]) for name, x in networks.items()}


def _most_faithful(drafts: list[Draft], network: Network, states: np.ndarray) -> Draft:
    actions = network.decide(states)
    return max(drafts, key=lambda draft: np.sum(draft.decide(states) == actions))
