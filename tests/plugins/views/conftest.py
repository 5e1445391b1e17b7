import pytest

from brainbraid.cohort.load import load_cohort
from brainbraid.cohort.spec import CohortSpec


@pytest.fixture
def read(tmp_path):
    """Load one view from the files in `tmp_path`, with no participants table."""

    def read(path, use="matrices", root=tmp_path, **options):
        spec = CohortSpec(root=str(root), views={"v": {"use": use, "path": path, **options}})
        return load_cohort(spec).views["v"]

    return read
