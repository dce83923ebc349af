import pytest

from support.hbload import Hbload


@pytest.fixture
def hbload(tmp_path):
    return Hbload(tmp_path)
