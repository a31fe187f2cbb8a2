"""Stabilized LIME as a rule list: as LIME, with samples added until the inputs' order is stable.

`extraction.local.lime` has the explanation and its source, and `covering` makes the list.
"""

from extraction.local.lime import StableLime
from extraction.methods.covering import likely_explained_inputs, linear_local, linear_rules
from extraction.methods.method import Method
from extraction.methods.ordering import Cases, in_play


class _BriefStableLime(StableLime):
    most_samples = 20_000  # a list needs hundreds of explanations


METHOD = Method(
    name="slime",
    title="s-LIME",
    help="A list made from Stabilized LIME explanations",
    extract=lambda request: linear_rules(Cases(request), _BriefStableLime),
    together=in_play(lambda cases: linear_rules(cases, _BriefStableLime)),
    version=2,
    settings=("bins", "features", "selection"),
    local=linear_local(StableLime, seconds_an_input=1.8e-3),
    seconds=lambda work: 1e-3 * likely_explained_inputs(work),
)
