import pytest

from tests.support.installed import install


@pytest.fixture
def project(home):
    path = home / "my ssh $project's"
    path.mkdir()
    return path


@pytest.fixture
def installed(project):
    return install(project)
