"""ONNX graphs in which the first output is one chain of dense layers from the input."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from extraction.errors import InputError, missing_extra
from extraction.models.activations import clip, leaky_relu, refuse_activation
from extraction.models.network import Network
from extraction.readers.chain import Chain, refuse

_UNCHANGED = ("Flatten", "Reshape", "Identity", "Dropout", "Squeeze", "Unsqueeze", "Cast")
_ACTIVATIONS = {"Relu": "relu", "Tanh": "tanh", "Sigmoid": "sigmoid"}
_PICKS = ("Softmax", "LogSoftmax", "ArgMax")
_FLOATS = (1, 11)  # ONNX's codes for float32 and float64


class _Graph:
    def __init__(self, graph: Any) -> None:
        from onnx import numpy_helper

        self.makers = {name: node for node in graph.node for name in node.output}
        self.constants = {x.name: numpy_helper.to_array(x) for x in graph.initializer}
        for node in graph.node:
            given, settings = self.constants.get(next(iter(node.input), "")), _settings(node)
            if node.op_type == "Constant":
                (value,) = settings.values()
                tensor = "value" in settings
                self.constants[node.output[0]] = numpy_helper.to_array(value) if tensor else value
            elif given is not None and node.op_type in ("Identity", "Cast"):
                self.constants[node.output[0]] = given
            elif given is not None and node.op_type == "Transpose":
                self.constants[node.output[0]] = np.transpose(given, settings.get("perm"))
        self.inputs = {x.name: x for x in graph.input if x.name not in self.constants}

    def _is_log_softmax(self, node: Any) -> bool:
        """x - logsumexp(x), as a PPO policy's distribution exports it."""
        total = self.makers.get(node.input[-1]) if node.op_type == "Sub" else None
        return total is not None and (total.op_type, total.input[0]) == (
            "ReduceLogSumExp",
            node.input[0],
        )

    def path_to(self, name: str) -> tuple[Any, list[Any]]:
        """The input that `name` comes from, and the nodes on the way."""
        nodes: list[Any] = []
        while name not in self.inputs:
            nodes.append(node := self.makers[name])
            sources = node.input[:1] if node.op_type in _UNCHANGED else node.input
            varying = [source for source in sources if source and source not in self.constants]
            if self._is_log_softmax(node):
                nodes[-1], varying = type(node)(op_type="LogSoftmax"), varying[:1]
            if len(varying) != 1 or len(nodes) > len(self.makers):
                refuse(f"{node.op_type} on several branches")
            name = varying[0]
        return self.inputs[name], nodes[::-1]


def _settings(node: Any) -> dict[str, Any]:
    from onnx import helper

    return {field.name: helper.get_attribute_value(field) for field in node.attribute}


def _apply(chain: Chain, node: Any, operands: list[Any]) -> None:
    """Add a node. Its `operands` are constants, with None for the chain's values or for nothing."""
    kind, settings = node.op_type, _settings(node)
    padded: list[Any] = [*operands, None, None, None]
    first, second, third = padded[:3]
    constant = second if first is None else first
    if kind == "Gemm" and first is None and not settings.get("transA"):
        weights = settings.get("alpha", 1) * (second if settings.get("transB") else second.T)
        chain.affine(weights, None if third is None else settings.get("beta", 1) * third)
    elif kind == "MatMul":
        chain.affine(constant.T if first is None else constant)
    elif kind in ("Add", "Sub"):
        sign = -1 if kind == "Sub" else 1
        chain.scale(*((1, sign * constant) if first is None else (sign, constant)))
    elif kind == "Mul" or (kind == "Div" and first is None):
        chain.scale(constant if kind == "Mul" else 1 / constant)
    elif kind == "BatchNormalization":
        gain, shift, mean, variance = operands[1:]
        gain = gain / np.sqrt(variance + settings.get("epsilon", 1e-5))
        chain.scale(gain, shift - gain * mean)
    elif kind in _ACTIVATIONS:
        chain.activate(_ACTIVATIONS[kind])
    elif kind == "LeakyRelu":
        chain.activate(leaky_relu(settings.get("alpha", 0.01)))
    elif kind == "Clip":  # its bounds were attributes before opset 11
        low = settings.get("min", -math.inf) if second is None else second.item()
        high = settings.get("max", math.inf) if third is None else third.item()
        chain.activate(clip(low, high))
    elif kind in _PICKS:
        chain.pick_highest()
    elif kind not in _UNCHANGED or (kind == "Cast" and settings["to"] not in _FLOATS):
        refuse(kind)


def read_onnx(path: Path, activation: str | None) -> Network:
    refuse_activation(activation)
    try:
        import onnx
        from google.protobuf.message import DecodeError
    except ImportError:
        raise InputError(missing_extra("reading ONNX", "onnx")) from None
    try:
        model = onnx.load(path)
    except (DecodeError, onnx.checker.ValidationError) as error:
        raise ValueError(error) from None
    graph = _Graph(model.graph)
    for node in model.graph.node:  # named before any branch that they cause
        if node.op_type in ("Conv", "LSTM", "GRU", "RNN"):
            refuse(node.op_type)
    source, nodes = graph.path_to(model.graph.output[0].name)
    sizes = [size.dim_value for size in source.type.tensor_type.shape.dim]
    width = math.prod(sizes[1:] if len(sizes) > 1 else sizes)
    if not sizes or not width:
        raise InputError("its input has no fixed size. Export it with only the batch left free.")
    chain, picked = Chain(width), False
    for node in nodes:
        picked |= node.op_type == "ArgMax"
        if picked and node.op_type == "Cast":  # of an index, which no cast can change
            continue
        operands = [graph.constants.get(name) for name in node.input]
        _apply(chain, node, [x if x is None else np.asarray(x, np.float64) for x in operands])
    return chain.network()
