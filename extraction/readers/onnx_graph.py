"""An ONNX file: its inputs, its policy's output, and running it with onnx's own evaluator."""

import math
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.inliner
from google.protobuf.message import DecodeError
from onnx import external_data_helper, helper
from onnx.reference import ReferenceEvaluator

from extraction.errors import InputError
from extraction.files.reading import MAX_NETWORK_BYTES, DamageError
from extraction.readers.chain import warn_if_unbounded
from extraction.readers.checking import FLOAT32, Runnable, UncheckedError
from extraction.readers.onnx_nodes import rounding_of
from extraction.readers.onnx_walk import Walk, needed_for
from extraction.readers.outputs import (
    BATCH,
    Output,
    comparable,
    in_batches,
    is_actor,
    network_of,
    policy_among,
    takes_batches,
    without_helpers,
)
from extraction.readers.steps import Choice, Ranking, Unread
from extraction.readers.values import Values

_GAUSSIAN = math.log(2 * math.pi) / 2  # in the log-probability of a continuous action


def _load(path: Path) -> onnx.ModelProto:
    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except DecodeError:
        raise DamageError("onnx cannot parse it") from None
    if not model.graph.output or not model.opset_import:
        raise DamageError("it holds no whole graph")
    outside = filter(external_data_helper.uses_external_data, model.graph.initializer)
    for name in {external_data_helper.ExternalDataInfo(x).location for x in outside}:
        if not (file := path.parent / name).is_file():
            raise InputError(f"its weights are in {name}, which is missing. Put that beside it.")
        if file.stat().st_size > MAX_NETWORK_BYTES:
            raise InputError(f"{name} is over the limit of {MAX_NETWORK_BYTES // 2**20} MB.")
    try:
        onnx.load_external_data_for_model(model, str(path.parent))
    except onnx.checker.ValidationError as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"onnx will not open its weights ({cause}). Save it as one file."
        ) from None
    except ValueError as error:
        raise DamageError(error) from None
    for node in model.graph.node:
        if node.op_type == "ZipMap":  # the same probabilities, which the evaluator cannot zip
            node.CopyFrom(helper.make_node("Identity", node.input, node.output))
    return onnx.inliner.inline_local_functions(model) if model.functions else model


def _sizes(port: Any) -> list[int]:
    """0 stands for a size that is left free."""
    return [max(size.dim_value, 0) for size in port.type.tensor_type.shape.dim]


def _state_shape(port: Any) -> tuple[int, ...]:
    """For a batch of one, unless the input has no axis for a batch."""
    sizes = _sizes(port)
    return (1, *sizes[1:]) if len(sizes) > 1 else tuple(sizes) or (0,)


def _size(port: Any, result: Any) -> int | None:
    if not isinstance(result, Unread):
        return math.prod(np.shape(result))
    sizes = _sizes(port)
    return (math.prod(sizes[1:] if len(sizes) > 1 else [sizes[0] or 1]) or None) if sizes else None


def _is_whole(port: Any) -> bool:
    code = port.type.tensor_type.elem_type
    return bool(code) and not rounding_of(code)


def _fault(port: Any, graph: onnx.GraphProto) -> str | None:
    """Why an input cannot be part of a state."""
    if not math.prod(_state_shape(port)):
        return f"an input with no fixed size ({port.name}), where only the batch may be left free"
    code = port.type.tensor_type.elem_type
    users = [x.op_type for x in graph.node if port.name in x.input and x.op_type != "Cast"]
    if code == onnx.TensorProto.STRING or (users and not rounding_of(code)):
        kind = "text" if code == onnx.TensorProto.STRING else "whole numbers"
        return f"{' and '.join(users[:2]) or 'Cast'} on an input of {kind} ({port.name})"
    return None


def _outputs(model: onnx.ModelProto, ports: list[Any], precision: float) -> list[Output]:
    """`ports` are the inputs that make up a state, in order."""
    graph, shapes = model.graph, [_state_shape(port) for port in ports]
    given: dict[str, Any] = {x.name: Unread(_fault(x, graph) or x.name) for x in graph.input}
    state, start = Values.inputs(sum(map(math.prod, shapes))), 0
    for port, shape in zip(ports, shapes, strict=True):
        given[port.name] = state.taken(start + np.arange(math.prod(shape)).reshape(shape))
        start += math.prod(shape)
    results = Walk(model, precision, _batch(ports)).results(graph, given)
    return [
        Output(x.name, result, _size(x, result), _is_whole(x))
        for x, result in zip(graph.output, results, strict=True)
    ]


def _batch(ports: list[Any]) -> int:
    """The number of states that the graph takes at once, or 0 for any."""
    return max((_sizes(x)[0] if len(_sizes(x)) > 1 else 1 for x in ports), default=1)


def _has_gaussian(model: onnx.ModelProto) -> bool:
    constants = [*model.graph.initializer, *(f.t for x in model.graph.node for f in x.attribute)]
    floats = [x for x in constants if x.data_type == onnx.TensorProto.FLOAT and not x.dims]
    return any(onnx.numpy_helper.to_array(x) == np.float32(_GAUSSIAN) for x in floats)


def _runner(model: onnx.ModelProto, ports: list[Any], output: str) -> Any:
    nodes, _ = needed_for([output], model.graph.node)
    graph = helper.make_graph(nodes, "policy", ports, [], model.graph.initializer)
    for node in graph.node:
        if node.op_type == "BatchNormalization":  # or before opset 14 the evaluator would train it
            kept = [x for x in node.attribute if x.name != "momentum"]
            node.CopyFrom(helper.make_node(node.op_type, node.input, node.output))
            node.attribute.extend([*kept, helper.make_attribute("momentum", 1.0)])
    shapes = [_state_shape(port) for port in ports]
    ends = np.cumsum([math.prod(shape) for shape in shapes])
    codes = [port.type.tensor_type.elem_type for port in ports]
    kinds = [helper.tensor_dtype_to_np_dtype(x) if rounding_of(x) else np.float32 for x in codes]

    def run(states: np.ndarray) -> np.ndarray:
        def run_batch(batch: np.ndarray) -> Any:
            parts = zip(ports, np.split(batch, ends[:-1], axis=1), shapes, kinds, strict=True)
            feed = {x.name: p.reshape(-1, *shape[1:]).astype(kind) for x, p, shape, kind in parts}
            return evaluator.run([output], feed)[0]  # type: ignore[index]

        try:
            with warnings.catch_warnings(action="ignore"):
                evaluator = ReferenceEvaluator(
                    graph, {x.domain: x.version for x in model.opset_import}
                )
                size = _batch(ports) or (BATCH if takes_batches(run_batch, states) else 1)
                return in_batches(run_batch, states, size)
        except Exception as error:  # it lacks the oldest forms of some operators
            raise UncheckedError(" ".join(str(error).split())[:120]) from None

    return run


def from_onnx(path: Path, output: str | None, continuous: bool = False) -> Runnable:
    model = _load(path)
    graph = model.graph
    weights = {x.name: rounding_of(x.data_type) or 0 for x in graph.initializer}
    for name in (x.name for x in graph.input if x.name.endswith("weight") and not weights):
        raise InputError(f"it holds no values for {name}. Export it with export_params=True.")
    precision = max([FLOAT32, *weights.values()])
    ports = [x for x in graph.input if x.name not in weights and not _fault(x, graph)]
    outputs = _outputs(model, ports, precision)
    picks = any(x.whole or isinstance(x.result, Choice | Ranking) for x in outputs)
    regressor = model.producer_name == "skl2onnx" and not picks
    continuous |= regressor or is_actor(outputs, weights) or (not picks and _has_gaussian(model))
    if continuous and output is None:
        arrays = {x.name: onnx.numpy_helper.to_array(x) for x in graph.initializer}
        outputs = without_helpers(outputs, arrays)
    policy = policy_among(outputs, output)
    # A table's columns all stay. Any other input that the policy does not read is not its own.
    columns = len(ports) > 1 and all(math.prod(_state_shape(x)) == 1 for x in ports)
    used = [x for x in ports if columns or x.name in needed_for([policy.name], graph.node)[1]]
    if len(used) < len(ports):
        policy = next(x for x in _outputs(model, used, precision) if x.name == policy.name)
    sizes = {port.name: math.prod(_state_shape(port)) for port in used}
    names = [name + f"_{i}" * (size > 1) for name, size in sizes.items() for i in range(size)]
    network = network_of(policy.result, continuous, names if len(used) > 1 else None)
    if not regressor:
        warn_if_unbounded(network)
    run = _runner(model, used, policy.name)
    return Runnable(network, comparable(policy.result, network, run), "the graph", precision)
