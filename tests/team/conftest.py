import pytest

from . import company as companies


@pytest.fixture
def company():
    with companies.company() as running:
        yield running


@pytest.fixture(autouse=True)
def _quick_changes(monkeypatch):
    monkeypatch.setattr("fanlight.capabilities.features.setup_files.LOOK_SECONDS", 0.02)
    monkeypatch.setattr("fanlight.protocols.upstreams.service.GRACE_SECONDS", 0.2)
