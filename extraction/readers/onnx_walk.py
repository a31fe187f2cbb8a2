"""Going through an ONNX graph. Whatever is constant is worked out by onnx's own evaluator."""

import contextlib
import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from extraction.files.reading import DamageError
from extraction.readers import steps
from extraction.readers.onnx_nodes import MOVES, label, steps_of
from extraction.readers.steps import MAX_ENTRIES, VARYING, Choice, Unread, attempt

_DOMAINS = ("", "ai.onnx", "ai.onnx.ml")
_NEVER_RUN = ("Loop", "Scan", "SequenceMap", "Multinomial", "Bernoulli")
_EACH = ("Exp", "Log", "Softplus", "Sqrt", "Pow", "Add", "Sub", "Mul", "Div", "Clip", "Tanh")


def sources_of(node: onnx.NodeProto) -> list[str]:
    """The names that a node reads, in its inner graphs too."""
    inner = [x for field in node.attribute for x in field.g.node]
    return [name for name in node.input if name] + [n for x in inner for n in sources_of(x)]


def needed_for(names: Iterable[str], nodes: Any) -> tuple[list[onnx.NodeProto], set[str]]:
    """The nodes that lead to `names`, in an order in which they can run, and all they read."""
    makers = {name: node for node in nodes for name in node.output}
    ordered, seen, waiting = dict[int, Any](), set[str](), [(name, False) for name in names]
    while waiting:
        name, ready = waiting.pop()
        if ready:
            ordered.setdefault(id(makers[name]), makers[name])
        elif name not in seen:
            seen.add(name)
            if name in makers:
                waiting += [(name, True), *((x, False) for x in sources_of(makers[name]))]
    return list(ordered.values()), seen


def _entries(kind: str, operands: list[Any]) -> float:
    """How many entries an operator makes, if that can be far more than it is given."""
    if kind == "Range":
        return abs((float(operands[1]) - float(operands[0])) / (float(operands[2]) or 1))
    if kind in ("ConstantOfShape", "Expand", "Tile") and not isinstance(operands[-1], VARYING):
        given = math.prod(getattr(operands[0], "shape", ())) if kind == "Tile" else 1
        return given * math.prod(map(float, np.ravel(operands[-1])))
    return 0


def _shape_of(operand: Any) -> tuple[int, ...] | None:
    return operand.like if isinstance(operand, Unread) else np.shape(operand)


def _shape_made(node: onnx.NodeProto, operands: list[Any]) -> tuple[int, ...] | None:
    """A Gaussian's mean is broadcast against its spread, of which only the shape then matters."""
    shapes: Any = [*map(_shape_of, operands)]
    if None in shapes:
        return None
    turned = {x.name for x in node.attribute if x.i}
    if node.op_type in ("MatMul", "Gemm") and len(shapes[1]) == 2 and "transA" not in turned:
        return (*shapes[0][:-1], shapes[1]["transB" not in turned])
    with contextlib.suppress(ValueError):
        return np.broadcast_shapes(*shapes) if node.op_type in _EACH else None
    return None


class Walk:
    """It follows one state, also through a graph that was made for a fixed `batch` of them."""

    def __init__(self, model: onnx.ModelProto, precision: float, batch: int) -> None:
        self._opsets = {x.domain: x.version for x in model.opset_import}
        self._opsets.setdefault("", self._opsets.get("ai.onnx", 1))
        self._steps, self._batch = steps_of(self._opsets[""], precision), batch

    def results(self, graph: onnx.GraphProto, given: dict[str, Any]) -> list[Any]:
        """What each of the graph's outputs stands for."""
        known = given | {x.name: numpy_helper.to_array(x) for x in graph.initializer} | {"": None}
        known |= {x.values.name: Unread("sparse weights") for x in graph.sparse_initializer}

        def find(name: str) -> Any:
            if name not in known:
                raise DamageError(f"nothing in it makes {name}")
            return known[name]

        for node in needed_for([x.name for x in graph.output], graph.node)[0]:
            operands = [find(name) for name in node.input]
            made = self._node(node, operands, known)
            if isinstance(made, Unread):
                made = Unread(made.part, _shape_made(node, operands))
            made = made if isinstance(made, tuple) else (made,)
            further = made[0] if isinstance(made[0], Unread) else Unread(f"all of {node.op_type}")
            for place, name in enumerate(node.output):
                known[name] = (made[place] if place < len(made) else further) if name else None
        return [find(x.name) for x in graph.output]

    def _node(self, node: onnx.NodeProto, operands: list[Any], known: dict[str, Any]) -> Any:
        kind = node.op_type
        settings = {x.name: helper.get_attribute_value(x) for x in node.attribute}
        varying = [place for place, x in enumerate(operands) if isinstance(x, VARYING)]
        if node.domain not in _DOMAINS:
            return attempt(f"{node.domain}.{kind}", None, *operands)
        if kind.startswith("Random") or kind in _NEVER_RUN:
            return Unread(kind if kind in _NEVER_RUN[:3] else f"random numbers ({kind})")
        if _entries(kind, operands) > MAX_ENTRIES:
            return Unread(f"{kind} to over {MAX_ENTRIES:,} values")
        if kind == "If" and not varying:
            branch = settings["then_branch" if operands[0].item() else "else_branch"]
            return tuple(self.results(branch, known))
        if kind == "Constant" and "value" in settings:
            return numpy_helper.to_array(settings["value"])
        if kind in ("Shape", "Size") and (shape := _shape_of(operands[0])) is not None:
            return self._run(node, [np.broadcast_to(0.0, shape)])
        if kind == "CastLike" and 0 not in varying:  # the like is the graph's kind of float
            return operands[0]
        if not varying:
            return attempt(kind, lambda: self._run(node, operands))
        if self._batch > 1 and kind not in ("Gemm", "MatMul", "Gather"):
            operands = [self._for_one_state(kind, operand) for operand in operands]
        if kind == "ArrayFeatureExtractor" and varying == [1] and isinstance(operands[1], Choice):
            return attempt(kind, label, *operands)
        if kind in MOVES and settings.get("reduction", b"none") == b"none":
            return self._moved(node, operands)
        if kind == "BatchNormalization" and sum(map(bool, node.output)) > 1:
            settings["training_mode"] = 1  # as it was shown before opset 14
        return attempt(kind, self._steps.get(kind), *operands, **settings)

    def _for_one_state(self, kind: str, operand: Any) -> Any:
        """An exporter writes a fixed batch into shapes and constants. The check runs it whole."""
        if not isinstance(operand, np.ndarray):
            return operand
        if kind in ("Reshape", "Expand") and operand[:1].tolist() == [self._batch]:
            return np.array([1, *operand[1:]])
        return operand[:1] if operand.ndim > 1 and len(operand) == self._batch else operand

    def _moved(self, node: onnx.NodeProto, operands: list[Any]) -> Any:
        kind, moved = node.op_type, MOVES[node.op_type] or range(len(operands))
        for place, operand in enumerate(operands):
            if place not in moved and isinstance(operand, VARYING):
                return attempt(f"{kind} at places that depend on the state", None, operand)

        def result(number: int) -> Any:
            def move(*places: np.ndarray) -> np.ndarray:
                swapped = dict(enumerate(operands)) | dict(zip(moved, places, strict=True))
                return self._run(node, list(swapped.values()))[number]

            return attempt(kind, steps.rearranged, move, *(operands[place] for place in moved))

        return tuple(map(result, range(len(node.output))))

    def _run(self, node: onnx.NodeProto, operands: list[Any]) -> tuple[Any, ...]:
        names = [f"in{place}" if name else "" for place, name in enumerate(node.input)]
        domain = node.domain.replace("ai.onnx", "") if node.domain == "ai.onnx" else node.domain
        alone = helper.make_node(node.op_type, names, node.output, domain=domain)
        alone.attribute.extend(node.attribute)
        graph = helper.make_graph([alone], "node", [], [])
        try:
            evaluator = ReferenceEvaluator(graph, self._opsets)
            return tuple(evaluator.run(list(node.output), dict(zip(names, operands, strict=True))))
        except MemoryError:
            raise
        except Exception as error:  # each operator has errors of its own
            cause = " ".join(str(error).split())[:80]
            raise steps.UnsupportedError(f"{{}} in a way that onnx cannot run ({cause})") from None
