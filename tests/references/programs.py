"""Outside programs that tests run. With REQUIRE_PROGRAMS set, a missing one fails and is not skipped."""

import os
import shutil

import pytest

REQUIRED = bool(os.environ.get("REQUIRE_PROGRAMS"))


def needs(program):
    absent = not shutil.which(program) and not REQUIRED
    return pytest.mark.skipif(absent, reason=f"{program} is not installed")
