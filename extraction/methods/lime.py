"""LIME as a rule list: each candidate asks for the bins of the inputs that support a decision.

`extraction.local.lime` has the explanation and its source, and `covering` makes the list.
"""

from extraction.local.lime import Lime
from extraction.methods.covering import likely_explained_inputs, linear_local, linear_rules
from extraction.methods.method import Method
from extraction.methods.ordering import Cases, in_play

METHOD = Method(
    name="lime",
    title="LIME",
    help="A list made from LIME explanations",
    extract=lambda request: linear_rules(Cases(request), Lime),
    together=in_play(lambda cases: linear_rules(cases, Lime)),
    version=2,
    settings=("bins", "features", "selection"),
    local=linear_local(Lime, seconds_an_input=5e-5),
    seconds=lambda work: 3e-4 * likely_explained_inputs(work),
)
