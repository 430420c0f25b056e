import pytest
from toy_driver import World

from tests.support.yard import Yard


@pytest.fixture
def world(tmp_path, monkeypatch):
    (folder := tmp_path / "world").mkdir()
    monkeypatch.setenv("TOY_WORLD", str(folder))
    return World()


@pytest.fixture
async def yard(database, tmp_path):
    return Yard(database, tmp_path)
