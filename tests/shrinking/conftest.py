import pytest

from workflow_lib.shrinking.targets import distillation


@pytest.fixture
def few_rows(monkeypatch):
    """One block of synthetic rows, for tests of what does not depend on their number."""
    monkeypatch.setattr(distillation, "MOST_ROWS", distillation.BLOCK_ROWS)
