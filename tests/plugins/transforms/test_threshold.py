import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from brainbraid import Confounds, Regions, ViewData, installed


def threshold(values, **options):
    view = ViewData(np.array(values, np.float32), "weights", Regions.numbered(4))
    result = installed().make("transform", "threshold", **options).apply({}, view, Confounds())
    assert (result.kind, result.values.dtype) == ("binary", np.float32)
    return result.values.tolist()


@given(
    st.lists(st.lists(st.integers(-3, 6), min_size=6, max_size=6), min_size=1, max_size=4), st.integers(1, 6)
)
def test_a_density_keeps_each_subjects_largest_edges_with_ties_and_without_zeros(rows, count):
    expected = [[w != 0 and sum(other > w for other in row) < count for w in row] for row in rows]
    assert threshold(rows, density=count / 6) == expected


def test_a_cutoff_is_inclusive_and_may_use_magnitudes():
    row = [[0.7, 0.69, -0.8, 0, 0.9, -0.1]]
    assert threshold(row, cutoff=0.7) == [[1, 0, 0, 0, 1, 0]]
    assert threshold(row, cutoff=0.7, magnitude=True) == [[1, 0, 1, 0, 1, 0]]
    assert threshold(row, cutoff=0) == [[1, 1, 0, 0, 1, 0]]
    assert threshold(row) == [[0, 0, 0, 0, 1, 0]]


def test_two_rules_at_once_are_refused():
    with pytest.raises(ValidationError, match="not both"):
        threshold([[1] * 6], density=0.1, cutoff=0.5)
