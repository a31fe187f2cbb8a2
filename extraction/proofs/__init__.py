"""Proofs about every state of a box: that two models decide alike, or that one has a property."""

from extraction.proofs.equivalence import Equivalence, certify_equivalent, exact_agreement
from extraction.proofs.properties import Property, load_properties
from extraction.proofs.property_proof import Proof, certify_property
from extraction.proofs.sweeper import Effort

__all__ = [
    "Effort",
    "Equivalence",
    "Proof",
    "Property",
    "certify_equivalent",
    "certify_property",
    "exact_agreement",
    "load_properties",
]
