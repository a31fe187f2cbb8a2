"""EC-DT: the network, exactly, as a tree with one leaf for each activation region.

From Nguyen, Kasmarik and Abbass, "Towards Interpretable ANNs: An Exact Transformation to
Multi-Class Multivariate Decision Trees". The paper builds all 2^H leaves and then drops the empty
ones; here only cells that exist are split, and a unit that does not cut a cell adds no test. A
unit is active where its sum is above 0, which the paper's Algorithms 2 and 3 print the other way.
"""

from extraction.errors import InputError
from extraction.methods.request import Request
from extraction.network import smooth_activation
from extraction.rules.tree import Rules


def ecdt(request: Request) -> Rules:
    network = request.network
    if smooth := smooth_activation(network.hidden):
        raise InputError(
            f"ecdt needs piecewise-linear activations, and this network uses {smooth}. "
            f"Use --method c5."
        )
    return request.rules([*network.hidden, network.scoring], None)
