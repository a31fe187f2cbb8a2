"""`min-links`: each case gives a rule on the inputs that its fewest sufficient links reach.

`extraction.local.significance` has the links and their source, and `case_rules` makes the list.
"""

from extraction.local.significance import linked
from extraction.methods.case_rules import case_local, case_rules
from extraction.methods.method import Method
from extraction.methods.ordering import Cases, in_play
from extraction.rules.tree import Rules


def min_links(cases: Cases) -> Rules:
    return case_rules(cases, linked(cases.request.network, cases.states))


METHOD = Method(
    name="min-links",
    title="min-links",
    help="A list on the inputs that the fewest sufficient links reach",
    extract=lambda request: min_links(Cases(request)),
    together=in_play(min_links),
    version=2,
    settings=("bins", "selection"),
    local=case_local(lambda network, states, settings: linked(network, states)),
)
