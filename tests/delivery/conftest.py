import pytest

from tests.support.desk import Desk


@pytest.fixture
def desk(database):
    return Desk(database)
