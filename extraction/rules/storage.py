"""Rules on disk. `.json` and `.npz` hold the same header and arrays, and `.txt` is for editing."""

import json
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from extraction.errors import InputError
from extraction.files.reading import check_format, open_archive, read_arrays, read_json, reading
from extraction.files.writing import PathLike, write_arrays, write_parts
from extraction.models.decision import Decision
from extraction.models.digest import DIGEST, is_of_other_network
from extraction.models.inputs import Inputs
from extraction.models.network_file import read_npz
from extraction.rules import lists
from extraction.rules.arrays import TreeArrays
from extraction.rules.rule import Rule
from extraction.rules.text_reader import NEIGHBOUR, read_text
from extraction.rules.text_writer import text_source
from extraction.rules.view import RulesView

FORMAT, VERSION = "shepherd-rules", 3
TEXT = ".txt"
SUFFIXES = (".json", ".npz", TEXT)
_CHOICES = ".json, .npz or .txt"
MAX_JSON_NUMBERS = 12_000_000  # about 250 MB, and a gigabyte to parse
# The arguments of `Rules`.
Parts = tuple[TreeArrays, Inputs, Sequence[str], Decision, dict[str, Any], tuple[Rule, ...]]


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: rules are stored as {_CHOICES}. Change the suffix.")


def holds_rules(path: Path) -> bool:
    """Whether a file is meant as rules, and not as a network."""
    if path.suffix.lower() != ".npz":
        return path.suffix.lower() in SUFFIXES
    with reading(path, "an .npz file"), open_archive(path) as archive:
        return "tests.npy" in archive.namelist()


def in_a_run(path: Path) -> bool:
    """Whether a file is in the folder of a run's behaviour."""
    folder = path.absolute().parent
    return (folder / NEIGHBOUR).exists() and (folder.parent / "run.json").exists()


def fits_json(tree: TreeArrays) -> bool:
    return sum(array.size for array in tree) <= MAX_JSON_NUMBERS


def header_of(rules: RulesView) -> dict[str, Any]:
    inputs = rules.inputs
    return {
        "format": FORMAT,
        "version": 3 if rules.decision.continuous else 2 if rules.listed or inputs.schema else 1,
        "kind": rules.kind,
        "origin": rules.origin,
        "inputs": inputs.labels() | {"low": inputs.low.tolist(), "high": inputs.high.tolist()},
        "actions": list(rules.actions),
        "decision": rules.decision.to_dict(),
    }


def write_rules(path: PathLike, rules: RulesView) -> None:
    path, header = Path(path), header_of(rules)
    check_suffix(path)
    if path.suffix.lower() == TEXT:
        write_parts(path, text_source(rules))
        return
    arrays = (
        lists.list_arrays(rules.listed, len(rules.inputs)) if rules.listed else rules.tree._asdict()
    )
    if path.suffix.lower() == ".npz":
        write_arrays(path, arrays, header)
        return
    if not fits_json(rules.tree):
        raise InputError(f"{path}: these rules are too big for JSON. Save them as .npz.")
    write_parts(path, _json_parts(header, arrays))


def _json_parts(header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Iterator[str]:
    """One key a line, with arrays in chunks so that memory stays small."""
    yield "{" + ",".join(f'\n"{key}": {json.dumps(value)}' for key, value in header.items())
    for name, array in arrays.items():
        array = array.view(np.uint8) if array.dtype == bool else array
        yield f',\n"{name}": ['
        for start in range(0, len(array), 4096):
            rows = json.dumps(array[start : start + 4096].tolist(), separators=(",", ":"))
            yield ("," if start else "") + rows[1:-1]
        yield "]"
    yield "\n}\n"


def read_rules(path: PathLike) -> Parts:
    path = Path(path)
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: rules are {_CHOICES}. Make them with shepherd extract.")
    with reading(path, "a rules file"):
        if path.suffix.lower() == TEXT:
            return _from_text(path)
        if path.suffix.lower() == ".npz":
            arrays, header = read_arrays(path)
            if "W0" in arrays or "members" in header:
                raise InputError("this is a network, not rules. Run shepherd extract on it first.")
        else:
            arrays = header = read_json(path)
        check_format(header, FORMAT, VERSION)
        if header["kind"] not in ("tree", "list") or not isinstance(
            header["origin"]["method"], str
        ):
            raise ValueError(f"its kind is {header['kind']!r}")
        inputs, actions = Inputs(**header["inputs"]), header["actions"]
        inputs.require_box()
        decision = Decision(**header["decision"]).sized(len(actions))
        sizes = len(inputs), len(actions), decision.continuous
        tree, listed = checked_arrays(header["kind"], arrays, *sizes)
    _warn_if_stale(path, header["origin"])
    return tree, inputs, actions, decision, header["origin"], listed


def _warn_if_stale(path: Path, origin: Mapping[str, Any]) -> None:
    """In a run, rules lie beside the network that they stand for."""
    if DIGEST in origin and in_a_run(path):
        with reading(network := path.with_name(NEIGHBOUR), "a network"):
            if not is_of_other_network(origin, read_npz(network, None)):
                return
        message = (
            f"{path} was made from another network than {network}, which may have changed since. "
            f"Make the rules again, with --force."
        )
        warnings.warn(message, stacklevel=4)


def checked_arrays(
    kind: str, arrays: dict[str, Any], n_inputs: int, n_actions: int, laws: bool = False
) -> tuple[TreeArrays, tuple[Rule, ...]]:
    """A stored tree, or a stored list's chain and its rules."""
    if kind != "list":
        return _checked_tree(arrays, n_inputs + 1, n_actions, laws), ()
    columns = [_array(arrays, name, "iu") for name in ("above", "lengths")]
    does = ("laws", "fiu", n_actions, n_inputs + 1) if laws else ("choices", "iu")
    tests = _array(arrays, "tests", "fiu", n_inputs + 1)
    listed = lists.from_list_arrays(tests, columns[0], columns[1], _array(arrays, *does))
    return lists.chain(listed, n_inputs, n_actions), listed


def _from_text(path: Path) -> Parts:
    """Anyone may have edited a text, so it claims no method but its own."""
    entries, default, inputs, actions, decision = read_text(path)
    listed = lists.numbered(entries, default)
    tree = lists.chain(listed, len(inputs), len(actions))
    return tree, inputs, actions, decision, {"method": "text"}, listed


def _array(arrays: dict[str, Any], name: str, kinds: str, *row: int) -> np.ndarray:
    array = np.asarray(arrays.pop(name))
    if not len(array):
        return np.empty((0, *row), np.int64)
    if array.shape[1:] != row or array.dtype.kind not in kinds or not np.isfinite(array).all():
        shape = f"rows of {' by '.join(map(str, row))} finite" if row else "a list of whole"
        raise ValueError(f"{name} should be {shape} numbers")
    return array


def _checked_tree(arrays: dict[str, Any], width: int, actions: int, laws: bool) -> TreeArrays:
    """Compiled code trusts these arrays, so every index is checked here."""
    tests = np.ascontiguousarray(_array(arrays, "tests", "fiu", width), np.float64)
    scores = np.ascontiguousarray(_array(arrays, "scores", "fiu", actions, width), np.float64)
    winners = np.ascontiguousarray(_array(arrays, "winners", "biu", 1 if laws else actions), bool)
    children = _array(arrays, "children", "i", 2)
    count = len(tests)
    scored = len(scores) == count + 1 or not (laws or len(scores))
    if len(children) != count or len(winners) != count + 1 or not scored:
        raise ValueError("its numbers of tests and leaves do not match")
    if ((children >= 0) & (children <= np.arange(count)[:, None])).any():
        raise ValueError("a test leads back to an earlier one, which makes a cycle")
    all_but_root = np.delete(np.arange(-count - 1, count), count + 1 if count else 0)
    if not np.array_equal(np.sort(children, axis=None), all_but_root):
        raise ValueError("its tests do not form one tree")
    per_leaf = winners.sum(axis=1)
    if per_leaf.min() < 1 or (not len(scores) and per_leaf.max() > 1):
        raise ValueError("a leaf has no action, or several and no scores")
    return TreeArrays(tests, np.ascontiguousarray(children, np.int32), winners, scores)
