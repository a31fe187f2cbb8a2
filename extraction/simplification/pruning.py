"""A tree that keeps only the tests that its decision boundary needs.

Most tests of an exact tree have no boundary on one side. Such a test can go, and the subtree on
its other side then decides for both: the boundary has no loose edges, so none of its planes
reaches into the quiet side with a wrong action. What is left has at most two leaves for each flat
piece of the boundary. Where the boundary bends only one way, its own tests can be lifted above the
test at the bend, which then goes too. Every step is proved, so the same works on any tree.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from extraction.proofs.deciders import graph_decider, region_decider
from extraction.proofs.layout import Decider
from extraction.rules.arrays import TreeArrays
from extraction.rules.lists import Entry
from extraction.rules.rule import Condition
from extraction.rules.tree import Rules
from extraction.simplification.edit_proofs import EditProver

Path = tuple[int, ...]  # for each test on the way to a node: twice its number, plus the side


class PrunedTree(NamedTuple):
    """Tests as in `TreeArrays`, in any order. A child c below 0 is action -1 - c."""

    tests: np.ndarray
    children: np.ndarray
    root: int

    def decider(self, actions: int) -> Decider:
        graph = graph_decider(self.tests, self.children, np.arange(actions))
        return graph._replace(root=self.root)

    def region(self, path: Path) -> Decider:
        numbers, sides = np.divmod(np.array(path, np.int64), 2)
        return region_decider(self.tests[numbers], sides)

    def nodes(self) -> Iterator[tuple[int, Path]]:
        """In preorder."""
        stack: list[tuple[int, Path]] = [(self.root, ())]
        while stack:
            node, path = stack.pop()
            yield node, path
            if node >= 0:
                below, above = self.children[node].tolist()
                stack += [(above, (*path, 2 * node + 1)), (below, (*path, 2 * node))]

    def entries(self) -> Iterator[Entry]:
        """Each leaf's conditions and action."""
        for node, path in self.nodes():
            if node < 0:
                rows = [(self.tests[link // 2].tolist(), link % 2) for link in path]
                ops = [Condition(tuple(row[:-1]), ">" if up else "<=", row[-1]) for row, up in rows]
                yield ops, -1 - node

    def arrays(self, actions: int) -> TreeArrays:
        tests: list[int] = []
        taken: list[int] = []
        children: list[list[int]] = []
        places: dict[int, int] = {}
        for node, path in self.nodes():
            number = len(tests) if node >= 0 else -1 - len(taken)
            if path:
                children[places[path[-1] // 2]][path[-1] % 2] = number
            if node >= 0:
                places[node] = number
                tests.append(node)
                children.append([0, 0])
            else:
                taken.append(-1 - node)
        winners, width = np.array(taken)[:, None] == np.arange(actions), self.tests.shape[1]
        links = np.array(children, np.int32).reshape(-1, 2)
        return TreeArrays(self.tests[tests], links, winners, np.empty((0, actions, width)))


def _action_graph(rules: Rules, shortcuts: np.ndarray) -> PrunedTree:
    """In place of a leaf's scores, the best so far meets each further winner in a test."""
    tree, tests, children, taken = rules.tree, [rules.tree.tests], [], rules.leaves.all_taken()
    leaves = -1 - taken.argmax(axis=1)
    for leaf in np.flatnonzero(taken.sum(axis=1) > 1):
        winners, scores = np.flatnonzero(taken[leaf]).tolist(), tree.scores[leaf]
        onward = {action: -1 - action for action in winners}
        while len(winners) > 1:
            rival = winners.pop()
            for best in winners:
                lead = scores[rival] - scores[best]
                tests.append(np.append(lead[:-1], 0.0 - lead[-1])[None])
                children.append((onward[best], onward[rival]))
                onward[best] = len(tree.tests) + len(children) - 1
        leaves[leaf] = onward[winners[0]]
    links = np.where(shortcuts < 0, leaves[-1 - np.minimum(shortcuts, -1)], shortcuts)
    links = np.vstack([links, np.reshape(children, (-1, 2))]).astype(np.int32)
    return PrunedTree(np.vstack(tests), links, 0 if len(tree.tests) else int(leaves[0]))


def unfolded(rules: Rules, prover: EditProver, most_tests: int) -> PrunedTree | None:
    """The rules as a tree of actions in preorder, or None if that needs too many tests."""
    graph = _action_graph(rules, prover.original.shortcuts)
    links = graph.children.tolist()
    shared = (np.bincount(graph.children[graph.children >= 0], minlength=len(links)) > 1).tolist()
    numbers: list[int] = []
    children = [0]  # the root, then two for each test
    stack: list[tuple[int, Path, int, bool]] = [(graph.root, (), 0, bool(rules.listed))]
    while stack and len(numbers) <= most_tests:
        node, path, place, unsure = stack.pop()
        if node < 0:
            children[place] = node
            continue
        unsure = unsure or shared[node]  # from here on, a test may not cut the cell
        sides = [(links[node][side], (*path, 2 * node + side)) for side in (0, 1)]
        live = [each for each in sides if not (unsure and prover.empty(graph.region(each[1])))]
        if len(live) < 2:
            stack.append(((live or sides)[0][0], path, place, unsure))
            continue
        children[place] = len(numbers)
        numbers.append(node)
        stack += [(*sides[side], len(children) + side, unsure) for side in (1, 0)]
        children += [0, 0]
    pairs = np.array(children[1:], np.int32).reshape(-1, 2)
    return None if stack else PrunedTree(graph.tests[numbers], pairs, children[0])


class _Pruner:
    def __init__(self, draft: PrunedTree, prover: EditProver) -> None:
        self.draft, self._prover, self._graph = draft, prover, draft.decider(prover.actions)

    def _alike(self, path: Path, first: int, second: int) -> bool:
        graphs = (self._graph._replace(root=root) for root in (first, second))
        return self._prover.alike(self.draft.region(path), *graphs)

    def _liftable(self, node: int, subtrees: list[int], path: Path) -> tuple[int, int] | None:
        """A side whose top test leads to a leaf that is right across `node` too, and that link."""
        for side, test in enumerate(subtrees):
            for way, leaf in enumerate(self.draft.children[test].tolist() if test >= 0 else ()):
                beyond = (2 * test + way, 2 * node + 1 - side, *path)
                if leaf < 0 and self._alike(beyond, subtrees[1 - side], leaf):
                    return side, 2 * test + way
        return None

    def stand_in(self, node: int, path: Path) -> int:
        """What decides as `node` does without its test, or else `node` itself."""
        children, lifted = self.draft.children, list[int]()
        subtrees = children[node].tolist()
        while True:
            for side, kept in enumerate(subtrees):
                lost = subtrees[1 - side]
                if lost == kept or self._alike((2 * node + 1 - side, *path), lost, kept):
                    for link in reversed(lifted):
                        children[divmod(link, 2)], kept = kept, link // 2
                    return kept
            if not (found := self._liftable(node, subtrees, path)):
                return node
            side, onward = found[0], found[1] ^ 1
            subtrees[side], path = int(children[divmod(onward, 2)]), (onward, *path)
            lifted.append(onward)


def pruned(draft: PrunedTree, prover: EditProver) -> PrunedTree:
    """From the leaves up, drop each test of a draft in preorder that can be done without."""
    children, root = draft.children.copy(), draft.root
    pruner, parents = _Pruner(draft._replace(children=children), prover), np.full(len(children), -1)
    parents[children[children >= 0]] = np.flatnonzero(children >= 0)
    links = parents.tolist()
    for node in reversed(range(len(children))):
        below, above = children[node].tolist()
        path, link = [], links[node]
        while link >= 0 and below != above:
            path.append(link)
            link = links[link // 2]
        stand_in = pruner.stand_in(node, tuple(path))
        if node:
            children[divmod(links[node], 2)] = stand_in
        else:
            root = stand_in
    return PrunedTree(draft.tests, children, root)
