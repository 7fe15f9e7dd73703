import pytest

from app.language import catalog


@pytest.fixture
def added():
    """Puts a config's catalogues in force for one test."""
    yield catalog.use
    catalog.use({})
