import pytest
from harness import Millrace


@pytest.fixture
def millrace(tmp_path):
    return Millrace(tmp_path)
