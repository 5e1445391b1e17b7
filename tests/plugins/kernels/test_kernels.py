import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from brainbraid import ViewData, installed


def table(count, seed):
    return ViewData(
        (np.random.default_rng(seed).standard_normal((count, 4)) * [1, 5, 20, 0.1] + 3), "features"
    )


@given(st.integers(0, 99), st.integers(3, 12))
def test_kernels_match_their_formulas_with_the_reference_subjects_statistics(seed, count):
    known, new = table(count, seed), table(3, seed + 100)
    scaler, unit = StandardScaler().fit(known.values), MinMaxScaler().fit(known.values)
    a, b = scaler.transform(new.values), scaler.transform(known.values)
    paper = np.exp(-cdist(unit.transform(new.values), unit.transform(known.values), "sqeuclidean") / 4)
    for name, options, expected in [
        ("rbf", {}, np.exp(-cdist(a, b, "sqeuclidean") / np.median(pdist(b, "sqeuclidean")))),
        ("rbf", {"scale": "minmax", "bandwidth": "dimension"}, paper),
        ("linear", {}, a @ b.T / 4),
        ("cosine", {}, 1 - cdist(a, b, "cosine")),
    ]:
        np.testing.assert_allclose(
            installed().make("kernel", name, **options).between(new, known), expected, atol=1e-9
        )


def test_a_subject_without_the_view_is_neither_like_nor_unlike_anyone():
    view = table(8, 0)
    view.values[2] = np.nan
    centring = np.eye(8) - 1 / 8
    centred = centring @ installed().make("kernel", "rbf").among(view) @ centring
    np.testing.assert_allclose(centred[2], 0, atol=1e-12)
    assert np.abs(centred[3]).max() > 0.1
