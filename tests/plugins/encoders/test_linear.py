import numpy as np
import pytest
from sklearn.decomposition import PCA

from brainbraid import Subjects, Training, installed, simulate


@pytest.mark.parametrize("regions", [6, 14])
def test_pca_matches_scikit_learn_on_views_of_equal_total_variance(regions):
    views = simulate(40, regions).cohort.connectomes
    train, new = (
        {name: view.take(rows) for name, view in views.items()} for rows in (slice(30), slice(30, None))
    )
    encoder = installed().make("encoder", "pca", dim=4)
    ours = encoder.embed(encoder.fit(Training(train)), Subjects(new))

    def joined(part):
        return np.hstack(
            [part[name].values / np.sqrt(train[name].values.var(axis=0).sum()) for name in views]
        )

    expected = PCA(4, svd_solver="full").fit(joined(train)).transform(joined(new))
    np.testing.assert_allclose(np.abs(ours), np.abs(expected), atol=1e-3)
