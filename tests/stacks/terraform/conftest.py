import pytest

from tradewind.stacks.drivers.terraform.driver import Terraform


@pytest.fixture
async def yard(yard):
    yard.connect("random", "terraform", provider={"name": "random", "version": "3.9.0"})
    yield yard
    await Terraform.shut_down()
