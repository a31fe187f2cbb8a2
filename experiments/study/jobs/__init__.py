"""What a study's jobs compute.

A name in `@job_kind` is part of stored keys. It may look like an import path, but nothing imports
it: keep it as it is when its function moves.
"""
