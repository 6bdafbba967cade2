import os

import pytest


def need(available, what):
    """Skip a test that this machine cannot run. Under CI that is a failure."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this test needs {what}")
