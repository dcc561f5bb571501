import pytest

from support.models import scripted_model
from support.paths import write_files

FILES = {
    "lid.md": "# Lid\n\nPress the latch to open the lid. See https://example.org/latch for more.",
    "care.md": "# Care\n\n## Seal\n\nRinse the lid weekly.\n\n## Scale\n\nUse vinegar on scale.",
    "pets.md": "# Pets\n\nKeep the dog away.",
    "draft.md": "---\ndraft: true\n---\n\nThe lid's secret code is 4711.",
}


@pytest.fixture(scope="session")
def _model_server():
    with scripted_model() as server:
        yield server


@pytest.fixture
def model(_model_server):
    _model_server.reset()
    return _model_server


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("kettle"), FILES)
