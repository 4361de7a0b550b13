import pytest

from tests.scrapers.site import Site


@pytest.fixture
def site():
    with Site() as site:
        yield site
