import shutil

import pytest

from tests.support.namespace import namespaces_work
from tests.support.needs import need
from tests.truth.bench import furnished_namespace
from tests.truth.layer import program_layer


@pytest.fixture(scope="session")
def layer():
    need(shutil.which("apt-get"), "Debian's packages")
    need(namespaces_work(), "user namespaces")
    return program_layer()


@pytest.fixture(scope="module")
def namespace(layer):
    with furnished_namespace(layer) as namespace:
        yield namespace
