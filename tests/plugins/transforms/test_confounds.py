import numpy as np
import pandas as pd
import pytest
from neuroCombat import neuroCombat
from sklearn.linear_model import LinearRegression

from brainbraid import Confounds, ViewData, installed


def study(count=90):
    rng = np.random.default_rng(0)
    site, age = rng.integers(3, size=count), rng.uniform(20, 70, (count, 1))
    values = rng.standard_normal((count, 30)) * (1 + site[:, None] * rng.random(30))
    values += rng.standard_normal((3, 30))[site] + 0.05 * age * rng.standard_normal(30)
    covariates = ViewData(age.astype(np.float32), "features", columns=("age",))
    return ViewData(values.astype(np.float32), "features"), Confounds(np.array(list("ABC"))[site], covariates)


def transformed(name, train, confounds, new=None, new_confounds=None, **options):
    transform = installed().make("transform", name, **options)
    return transform.apply(transform.fit(train, confounds), new or train, new_confounds or confounds).values


def test_combat_matches_the_reference_implementation():
    view, confounds = study()
    table = pd.DataFrame({"site": confounds.site, "age": confounds.covariates.values[:, 0]})
    expected = neuroCombat(view.values.T.astype(float), table, "site", continuous_cols=["age"])["data"].T
    np.testing.assert_allclose(transformed("combat", view, confounds), expected, atol=1e-3)


def test_deconfound_leaves_the_residuals_of_a_regression_fitted_on_training_subjects():
    view, confounds = study()
    train, test = np.arange(60), np.arange(60, 90)
    design = np.hstack([confounds.covariates.values, confounds.site[:, None] == ["A", "B"]])
    model = LinearRegression().fit(design[train], view.values[train])
    expected = view.values[test] - model.predict(design[test]) + view.values[train].mean(axis=0)
    parts = view.take(train), confounds.take(train), view.take(test), confounds.take(test)
    np.testing.assert_allclose(
        transformed("deconfound", *parts, remove=["covariates", "site"]), expected, atol=1e-4
    )


@pytest.mark.parametrize(("name", "options"), [("combat", {}), ("deconfound", {"remove": ["site"]})])
def test_constant_edges_and_lone_or_unseen_sites_pass_unchanged(name, options):
    view, confounds = study()
    view.values[:, 0] = 0.7
    view.values[confounds.site == "A", 1] = 0
    confounds.site[0] = "Z"
    confounds.covariates.values[5] = np.nan
    result = transformed(name, view, confounds, **options)
    assert np.isfinite(result).all()
    np.testing.assert_allclose(result[:, 0], 0.7, atol=1e-6)
    np.testing.assert_array_equal(result[0], view.values[0])
    assert not np.allclose(result[1], view.values[1])
    elsewhere = Confounds(np.full(len(view), "new"), confounds.covariates)
    np.testing.assert_array_equal(transformed(name, view, confounds, view, elsewhere, **options), view.values)
