"""The compiled world. Each function works on one flock; `advance` runs them over a batch.

Nothing here uses fast-math or shares state between flocks, so an episode does not depend on the
batch size, the number of threads or the processor's vector width.
"""
