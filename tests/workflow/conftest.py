import shutil

import pytest

from tests.workflow.driver import STUDY, Study


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """An undisturbed run, in a folder with an awkward name."""
    study = Study(tmp_path_factory.mktemp("study") / "mes études")
    study.write(STUDY)
    study.run(cores=2)
    return study


@pytest.fixture
def copy(finished, tmp_path):
    shutil.copytree(finished.folder, tmp_path / "copy")
    return Study(tmp_path / "copy")
