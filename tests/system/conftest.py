import pytest
from harness import Millrace


@pytest.fixture
def millrace(tmp_path):
    return Millrace(tmp_path)


@pytest.fixture(autouse=True)
def cache_home(tmp_path_factory, monkeypatch):
    """No test reads or fills the user's caches."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder
