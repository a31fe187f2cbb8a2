"""A tree of linear tests as parallel arrays, and the compiled loops over them."""

from typing import NamedTuple

import numpy as np

from extraction.geometry.builder import PreorderTree
from extraction.geometry.walk import TEST
from extraction.models.compiling import inline_kernel, kernel


class TreeArrays(NamedTuple):
    """Test t asks `tests[t, :-1] · x > tests[t, -1]`, and leads to `children[t]` (no, yes).

    A child c is test c if it is positive, and otherwise leaf -1 - c. The root is test 0, or leaf 0
    in a tree with no tests. A child's number is always above its parent's.

    For a continuous action, `scores` holds each leaf's law, and `winners` is one column of True.
    """

    tests: np.ndarray  # float64 (tests, inputs + 1)
    children: np.ndarray  # int32 (tests, 2)
    winners: np.ndarray  # bool (leaves, actions): the actions that are taken somewhere in the leaf
    scores: np.ndarray  # float64 (leaves, actions, inputs + 1), constant last; or empty


def from_preorder(grown: PreorderTree, n_actions: int) -> TreeArrays:
    """Link a builder's tree. Where leaves hold actions, tests that change nothing are dropped."""
    nodes, tests, scores, winners = grown
    if not scores.size:
        kept = np.empty(len(nodes), np.int64)
        kept = kept[: _merge_twins(nodes, kept)]
        tests = tests[(np.cumsum(nodes == TEST) - 1)[kept[nodes[kept] == TEST]]]
        nodes = nodes[kept]
        winners = nodes[nodes != TEST, None] == np.arange(n_actions)
        scores = np.empty((0, n_actions, tests.shape[1]))
    children = np.empty((len(tests), 2), np.int32)
    _link(nodes, children, np.empty(len(tests), np.int32))
    return TreeArrays(tests, children, winners, scores)


@kernel
def _merge_twins(nodes: np.ndarray, kept: np.ndarray) -> int:
    """List the nodes that remain once each test with two equal leaves is such a leaf."""
    count = 0
    for node in range(len(nodes)):
        action = nodes[node]
        while (
            action != TEST
            and count >= 2
            and nodes[kept[count - 1]] == action
            and nodes[kept[count - 2]] == TEST
        ):
            count -= 2
        kept[count], count = node, count + 1
    return count


@kernel
def _link(nodes: np.ndarray, children: np.ndarray, stack: np.ndarray) -> None:
    tests = leaves = level = 0
    for node in range(len(nodes)):
        number = tests if nodes[node] == TEST else -1 - leaves
        if node and nodes[node - 1] == TEST:
            children[tests - 1, 0] = number
        elif node:
            level -= 1
            children[stack[level], 1] = number
        if nodes[node] == TEST:
            stack[level], level, tests = tests, level + 1, tests + 1
        else:
            leaves += 1


@inline_kernel
def _dot(row: np.ndarray, state: np.ndarray) -> float:
    total = 0.0
    for i in range(len(row) - 1):
        total += row[i] * state[i]
    return total


@inline_kernel
def leaf_score(tree: TreeArrays, leaf: int, action: int, state: np.ndarray) -> float:
    return _dot(tree.scores[leaf, action], state) + tree.scores[leaf, action, -1]


@inline_kernel
def tree_decision(tree: TreeArrays, state: np.ndarray) -> tuple[int, int]:
    """The leaf that a state falls in, and the action there."""
    node = 0 if len(tree.tests) else -1
    while node >= 0:
        test = tree.tests[node]
        node = tree.children[node, np.uint64(_dot(test, state) > test[-1])]
    leaf, best, highest = -1 - node, 0, -np.inf
    for action in range(tree.winners.shape[1]):
        if len(tree.scores):
            score = leaf_score(tree, leaf, action, state)
        else:
            score = tree.winners[leaf, action]
        if score > highest:
            best, highest = action, score
    return leaf, best


@kernel
def decide_batch(tree: TreeArrays, states: np.ndarray, results: np.ndarray) -> None:
    """Fill `results` (2, states) with leaves and actions."""
    for row in range(len(states)):
        results[0, row], results[1, row] = tree_decision(tree, states[row])


@kernel
def score_batch(tree: TreeArrays, states: np.ndarray, scores: np.ndarray) -> None:
    for row in range(len(states)):
        leaf = tree_decision(tree, states[row])[0]
        for action in range(scores.shape[1]):
            scores[row, action] = leaf_score(tree, leaf, action, states[row])


@inline_kernel
def _parallel(first: np.ndarray, second: np.ndarray) -> bool:
    for i in range(len(first) - 1):  # noqa: SIM110
        if first[i] != second[i]:
            return False
    return True


@kernel
def count_path_conditions(tree: TreeArrays, parents: np.ndarray, counts: np.ndarray) -> None:
    """Count the conditions above each node. Two that differ only in their bound count once.

    `parents` and `counts` list the tests, then the leaves backwards, so a child indexes them.
    """
    counts[0] = 0
    for test in range(len(tree.tests)):
        repeats_no = repeats_yes = False
        link = parents[test]
        while link >= 0:
            if _parallel(tree.tests[link // 2], tree.tests[test]):
                repeats_no, repeats_yes = repeats_no or link % 2 == 0, repeats_yes or link % 2 == 1
            link = parents[link // 2]
        counts[tree.children[test, 0]] = counts[test] + (not repeats_no)
        counts[tree.children[test, 1]] = counts[test] + (not repeats_yes)
