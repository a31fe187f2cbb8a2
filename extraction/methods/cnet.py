"""Extended C-Net: C5 on the last hidden layer, projected back onto the inputs.

From Nguyen, Kasmarik and Abbass, section 4. Inside each activation region of the earlier layers,
a test on a last-layer unit is a linear test on the inputs, so the C5 tree is grafted onto each
region and its empty branches are dropped. The paper counts the rules on the hidden layer.
`origin` keeps those and their number, `hidden_rules`; `len(rules)` counts those over the inputs.
"""

import functools

import numpy as np

from extraction.errors import UnsuitedError
from extraction.geometry.walk import TEST
from extraction.methods.c5 import learn_graft, learn_rule_set
from extraction.methods.method import Method, Takes
from extraction.methods.request import Request
from extraction.models.network import Layer, Network, apply_layers, smooth_activation
from extraction.rules import hidden_layer, lists
from extraction.rules.tree import Rules

_GOAL = 0.975
_BEYOND = 1e300  # for a threshold that an activation never reaches


def _check(network: Network) -> None:
    if not network.hidden:
        raise UnsuitedError(
            "cnet needs a hidden layer, and this network has none. Use --method ecdt."
        )
    if smooth := smooth_activation(network.hidden[:-1]):
        raise UnsuitedError(f"cnet cannot project tests back through {smooth}. Use --method c5.")


def cnet(request: Request) -> Rules:
    *earlier, last = hidden = request.network.hidden
    features = functools.partial(apply_layers, hidden)
    if request.settings.rule_set:
        rule_set, source = learn_rule_set(request, features)
        graft = rule_set.graft(len(last.bias))
        source["hidden_conditions"] = sum(len(conditions) for conditions, _ in rule_set.entries)
        learnt = hidden_layer.stored_list(request.network, lists.numbered(*rule_set))
    else:
        graft, source = learn_graft(request, features, _GOAL)
        learnt = hidden_layer.stored_tree(request.network, graft)
    asks = graft.actions == TEST
    levels = [last.activation.last_at_most(level) for level in graft.thresholds[asks]]
    graft.thresholds[asks] = np.clip(levels, -_BEYOND, _BEYOND)
    layers = [*earlier, Layer(last.weights, last.bias)]
    origin = {"hidden_rules": int((~asks).sum()), **source, hidden_layer.KEY: learnt}
    return request.rules(layers, graft, **origin)


METHOD = Method(
    name="cnet",
    title="Extended C-Net",
    help="Extended C-Net: C5 on the last hidden layer, projected back onto the inputs",
    extract=cnet,
    settings=("rule_set",),
    takes=Takes("a smooth activation only in the last hidden layer", ensembles=False, check=_check),
    by_default=True,
    counts="regions",
    seconds=lambda work: 1.4 * (work.states / 5_000) ** 1.5 if work.uniform else 5e-5 * work.states,
)
