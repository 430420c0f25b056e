import pytest

from tests.support.readings import document
from tradewind.inventory.cloud.spec import Account


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"organization": None}, "write `organization: {}`"),
        ({"regions": ["us-east-1a"]}, "not a zone"),
        ({"name": "2" * 12}, "another account's id"),
        ({"maxAge": "5s"}, "from 1m to 7d"),
    ],
)
def test_what_would_be_misread_is_refused(fields, cause):
    with pytest.raises(ValueError, match=cause):
        Account.model_validate(document(**fields))


@pytest.mark.parametrize("fields", [{}, {"organization": {}}, {"name": "1" * 12}])
def test_it_is_read_back_as_it_was_stored(fields):
    declared = Account.model_validate(document(**fields))
    assert Account.model_validate_json(declared.model_dump_json()) == declared
