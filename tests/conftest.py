import os
from pathlib import Path

# One thread a test process: the suite runs in parallel, and results must not depend on the machine.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

import pytest  # noqa: E402
from hypothesis import HealthCheck, settings  # noqa: E402

settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=25,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real cohorts, which is not part of the repository."""
    if not os.environ.get("BRAINBRAID_DATA"):
        pytest.skip("BRAINBRAID_DATA is not set, so tests on real data are skipped")
    return Path(os.environ["BRAINBRAID_DATA"]).resolve()
