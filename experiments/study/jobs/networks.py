"""Jobs that give networks."""

import itertools
import tempfile
import warnings

import numpy as np

from agents import train
from experiments.runner import JobInputs, JobResult, job_kind
from experiments.study.jobs.packing import NETWORK, packed, table_from
from extraction import Inputs, Layer, Network
from extraction.classifiers.fitting import fit
from extraction.classifiers.recipes import Schedule
from shepherd_env import Scenario


@job_kind("experiments.study.jobs.networks:fit_classifier", version=1)
def fit_classifier(given: JobInputs) -> JobResult:
    """A network on the paper's `schedule`, or an `ensemble` of so many members."""
    options = dict(given.settings)
    table = table_from(given.data["table"], split_seed := options.pop("split_seed"))
    if "schedule" in options:
        options["schedule"] = Schedule(**options["schedule"])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that a rare class is never chosen: the row says so
        fitted = fit(table, **options)
    row = {
        "split_seed": split_seed,
        "shape": fitted.network.shape,
        "rows": len(table),
        "inputs": len(table.inputs),
        "classes": len(table.classes),
        "classes_chosen": len(np.unique(fitted.network.predict(table.states))),
        "accuracy": fitted.accuracy,
        "accuracy_in_sample": fitted.training_accuracy,
    }
    return JobResult(row, {NETWORK: packed(fitted.network)})


@job_kind("experiments.study.jobs.networks:train_policies", version=1)
def train_policies(given: JobInputs) -> JobResult:
    """A collecting and a driving network, as `shepherd train` makes them."""
    options = dict(given.settings)
    with tempfile.TemporaryDirectory() as folder:
        run = train(Scenario(**options.pop("scenario")), folder, **options)
    files = {f"{behaviour}.npz": packed(network) for behaviour, network in run.networks.items()}
    return JobResult({"shape": run.drive.shape}, files)


@job_kind("experiments.study.jobs.networks:given_networks", version=1)
def given_networks(given: JobInputs) -> JobResult:
    """The user's own, which later jobs then find where they find trained ones."""
    return JobResult({}, dict(given.data))


@job_kind("experiments.study.jobs.networks:random_network", version=1)
def random_network(given: JobInputs) -> JobResult:
    """Four actions over a cube, with two hidden layers whose every unit cuts the cube."""
    units, width = given.settings["units"], given.settings["inputs"]
    rng, inputs = np.random.default_rng(given.settings["seed"]), Inputs([-1] * width, [1] * width)
    values, layers = inputs.sample(1_000, rng), []
    widths = [width, units - units // 2, units // 2, 4]
    for number, (fan_in, count) in enumerate(itertools.pairwise(widths)):
        weights = rng.normal(0, fan_in**-0.5, (count, fan_in))
        sums = values @ weights.T
        if number < 2:
            layers.append(Layer(weights, -np.diag(rng.choice(sums, count)), "relu"))
        else:  # centred, so that no action wins everywhere
            layers.append(Layer(weights, -sums.mean(axis=0)))
        values = layers[-1](values)
    network = Network(layers, inputs)
    return JobResult({"shape": network.shape, "inputs": width}, {NETWORK: packed(network)})
