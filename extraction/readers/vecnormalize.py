"""`VecNormalize` statistics, from its file or the live wrapper, put in front of a network."""

import dataclasses
import itertools
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from extraction.errors import InputError
from extraction.files.reading import reading
from extraction.models.activations import clip
from extraction.models.inputs import Inputs
from extraction.models.network import Network
from extraction.readers.chain import Chain, refuse
from extraction.readers.sb3_pickles import array_of, fields_of, unpickle
from extraction.readers.sb3_spaces import Part, count_actions, inputs_of, parts_of, space_of

MAX_BYTES = 2**26
_MOST_NEARBY = 10  # files that are opened in search of a policy's statistics


def _settings(path: Path) -> Mapping[str, Any]:
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"it is over the limit of {MAX_BYTES // 2**20} MB. Is it VecNormalize's?")
    with path.open("rb") as file:
        try:
            return fields_of(unpickle(file))
        except InputError as error:
            raise InputError(f"{error} Give VecNormalize's file, or the live wrapper.") from None


def _stacked(parts: Sequence[Part], frames: int) -> list[Part]:
    return [x._replace(low=np.tile(x.low, frames), high=np.tile(x.high, frames)) for x in parts]


def _box(inputs: Inputs) -> np.ndarray:
    return np.array([inputs.low, inputs.high])


def _may_fit(file: Path, inputs: Inputs) -> bool:
    try:
        with reading(file, "a VecNormalize file"):
            settings = _settings(file)
            own = inputs_of(parts_of(space_of(settings["observation_space"])))
            return settings["norm_obs"] and np.array_equal(_box(own), _box(inputs))
    except InputError:
        return True


def _named_for_another(file: Path, policy: Path) -> bool:
    """As a.vecnormalize.pkl is, beside a.zip and b.zip."""
    owner = file.with_suffix("").with_suffix(".zip")
    return owner.name != policy.name and owner.exists()


def saved_nearby(path: Path, inputs: Inputs) -> bool:
    """Whether statistics for these inputs lie where training tools put them."""
    nearby = sorted([*path.parent.glob("*.pkl"), *path.with_suffix("").glob("*.pkl")])
    named = (file for file in nearby if "vecnormalize" in file.name.lower().replace("_", ""))
    own = (file for file in named if not _named_for_another(file, path))
    return any(_may_fit(file, inputs) for file in itertools.islice(own, _MOST_NEARBY))


def _as_stack(network: Network, parts: Sequence[Part], actions: Any) -> Inputs:
    """The network's inputs, if they are several of the statistics' observations in a row."""
    inputs, width = network.inputs, sum(part.low.size for part in parts)
    frames, rest = divmod(len(inputs), width)
    space, expected = space_of(actions), "Box" if network.continuous else "Discrete"
    wrong = InputError(
        f"it has statistics for {width} inputs, and the policy has {len(inputs)}, which are no "
        f"stack of those. Give the file that was saved with this policy."
    )
    if rest or space[0] != expected or count_actions(space) != len(network.actions):
        raise wrong
    stated = [
        x._replace(low=x.low.repeat(frames, -1), high=x.high.repeat(frames, -1)) for x in parts
    ]
    box, true = _box(inputs), _box(inputs_of(_stacked(parts, frames)))
    box = np.where((box == _box(inputs_of(stated))).all(axis=1, keepdims=True), true, box)
    known = np.array_equal(box, true) or ((box == true) & np.isfinite(box) & (box != 0)).any()
    if not known and len(parts) == 1:  # the user may have given the bounds, alike in each frame
        by_frame = box.reshape(-1, frames, parts[0].low.shape[-1])
        if (by_frame != by_frame[:, :1]).any():
            raise wrong
    if not known or any(part.low.ndim > 1 for part in parts):
        warnings.warn(
            f"The statistics are for {width} inputs, so the policy's {len(inputs)} are taken as "
            f"{frames} frames, stacked on their last axis. If they are not, check --vecnormalize.",
            stacklevel=3,
        )
    return dataclasses.replace(inputs, low=box[0], high=box[1])


def _moments(settings: Mapping[str, Any], part: Part, frames: int) -> np.ndarray:
    """Three rows: each input's mean, its spread, and whether it is scaled and clipped at all."""
    moments = settings["obs_rms"]
    if part.key is not None:
        if part.key not in (settings.get("norm_obs_keys") or moments):
            return np.repeat([[0.0], [1.0], [0.0]], part.low.size * frames, axis=1)
        moments = moments[part.key]
    mean, variance = (
        np.tile(array_of(fields_of(moments)[name]).reshape(part.low.shape), frames).ravel()
        for name in ("mean", "var")
    )
    if not np.isfinite([mean, variance]).all():
        raise InputError("its statistics hold NaN or infinity. Use an earlier checkpoint.")
    return np.array([mean, np.sqrt(variance + array_of(settings["epsilon"])), np.ones(len(mean))])


def _clip(chain: Chain, limit: float, chosen: np.ndarray) -> None:
    if chosen.all() or np.isinf(limit):
        chain.activate(clip(-limit, limit))
        return
    # A layer has one activation. clip(z) = relu(z+c) - relu(z-c) - c, and z = relu(z) - relu(-z).
    same, limits = np.eye(len(chosen)), limit * chosen
    chain.affine(np.vstack([same, np.diag(2 * chosen - 1)]), [*limits, *-limits])
    chain.activate("relu")
    chain.affine(np.hstack([same, -same]), -limits)


def with_statistics(network: Network, source: Any) -> Network:
    """The network behind the scaling and clipping of `source`: a file, or a live `VecNormalize`."""
    live = hasattr(source, "norm_obs")
    with reading("VecNormalize" if live else Path(source), "a VecNormalize file"):
        for name in ("normalize_obs", "_normalize_obs") if live else ():
            if not getattr(source, name).__module__.startswith("stable_baselines3"):
                refuse(f"its own {name}")
        # Wrappers around a live one pass on its attributes and methods.
        settings = vars(source.normalize_obs.__self__) if live else _settings(Path(source))
        if not settings["norm_obs"]:
            return network
        parts, inputs = parts_of(space_of(settings["observation_space"])), network.inputs
        width = sum(part.low.size for part in parts)
        if width != len(inputs):
            inputs = _as_stack(network, parts, settings["action_space"])
        mean, spread, chosen = np.hstack(
            [_moments(settings, x, len(inputs) // width) for x in parts]
        )
        chain = Chain(len(inputs))
        chain.scale(1 / spread, -mean / spread)
        _clip(chain, float(array_of(settings["clip_obs"]).item()), chosen)
        chain.extend(network.layers)
        return Network(chain.layers(), inputs, network.actions, network.decision)
