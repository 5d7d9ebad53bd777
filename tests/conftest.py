import gc
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

SAMPLES = Path(__file__).parents[2] / "shared" / "samples"


@pytest.fixture
def samples():
    """Files from other projects, which are not part of this one."""
    if not SAMPLES.is_dir():
        pytest.skip("no sample files")
    return SAMPLES


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def grid(write):
    import qrl

    return lambda text, **settings: qrl.environment(kind="map", path=write("grid.txt", text), **settings)


def pytest_collection_finish():
    """As in a job's worker, or collecting garbage would take a twentieth of the time."""
    gc.freeze()
    gc.set_threshold(20_000)
