"""Networks in, rules out."""

from extraction.classifiers.fitting import Fit, fit
from extraction.classifiers.recipes import Schedule
from extraction.errors import BudgetError, InputError, OutsideBoxWarning
from extraction.evaluation.breakdown import Breakdown, break_down
from extraction.evaluation.measurement import Agreement, Measurement, fidelity
from extraction.evaluation.table_scores import Score, compare_on_table
from extraction.explanations.explainer import Explainer, explain
from extraction.explanations.explanation import Explanation
from extraction.explanations.local import LocalExplainer
from extraction.explanations.local_explanation import LocalExplanation
from extraction.export import Export, export_rules
from extraction.geometry.builder import Budget
from extraction.local.significance import input_significance
from extraction.methods.extracting import extract
from extraction.methods.measured import Extraction
from extraction.models.decision import Decision
from extraction.models.ensemble import Ensemble
from extraction.models.inputs import Inputs
from extraction.models.network import Layer, Network
from extraction.proofs import (
    Effort,
    Equivalence,
    Proof,
    Property,
    certify_equivalent,
    certify_property,
    load_properties,
)
from extraction.readers import load_model, load_network
from extraction.rules.hidden_layer import hidden_rules
from extraction.rules.tree import Rules, load_rules
from extraction.tables.reader import read_table
from extraction.tables.table import Table

__all__ = [
    "Agreement",
    "Breakdown",
    "Budget",
    "BudgetError",
    "Decision",
    "Effort",
    "Ensemble",
    "Equivalence",
    "Explainer",
    "Explanation",
    "Export",
    "Extraction",
    "Fit",
    "InputError",
    "Inputs",
    "Layer",
    "LocalExplainer",
    "LocalExplanation",
    "Measurement",
    "Network",
    "OutsideBoxWarning",
    "Proof",
    "Property",
    "Rules",
    "Schedule",
    "Score",
    "Table",
    "break_down",
    "certify_equivalent",
    "certify_property",
    "compare_on_table",
    "explain",
    "export_rules",
    "extract",
    "fidelity",
    "fit",
    "hidden_rules",
    "input_significance",
    "load_model",
    "load_network",
    "load_properties",
    "load_rules",
    "read_table",
]
