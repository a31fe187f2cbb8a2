"""The import path that readers written for the first release use."""

from extraction.models.network import Layer, Network

__all__ = ["Layer", "Network"]
