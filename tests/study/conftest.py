import pytest

from egi_cli.languages.structured import structured
from egi_cli.study.analysis import analyze
from egi_cli.study.settings import StudySettings


@pytest.fixture(scope="session")
def language():
    return structured(13, 5).messages


@pytest.fixture(scope="session")
def study(language, tmp_path_factory):
    return analyze(
        language,
        tmp_path_factory.mktemp("study"),
        settings=StudySettings(replicates=3, search="paper", effort=0.05),
    )
