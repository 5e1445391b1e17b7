"""Site and covariates as design matrices, scaled by the training subjects alone."""

import numpy as np

from brainbraid import Confounds, State

SMALLEST_SITE = 2


def fit_covariates(confounds: Confounds) -> State:
    if confounds.covariates is None:
        return {"columns": np.zeros(0, int), "mean": np.zeros(0), "spread": np.ones(0)}
    values = confounds.covariates.values.astype(float)
    columns = np.flatnonzero(np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0))
    return {
        "columns": columns,
        "mean": np.nanmean(values[:, columns], 0),
        "spread": np.nanstd(values[:, columns], 0),
    }


def covariate_design(state: State, confounds: Confounds, subjects: int) -> np.ndarray:
    """Standardised. A gap counts as the training mean."""
    if confounds.covariates is None or not len(state["columns"]):
        return np.zeros((subjects, len(state["columns"])))
    return np.nan_to_num((confounds.covariates.values[:, state["columns"]] - state["mean"]) / state["spread"])


def estimable_sites(confounds: Confounds) -> list[str]:
    """One subject cannot tell a site's effect from their own, so such a site is treated like an unseen one."""
    names, sizes = np.unique(np.asarray(confounds.site, str), return_counts=True)
    return [str(name) for name in names[sizes >= SMALLEST_SITE]]


def site_design(sites: list[str], confounds: Confounds) -> np.ndarray:
    """Subjects x sites, True where the subject is from that site. Other sites get a row of False."""
    return np.asarray(confounds.site, str)[:, None] == np.array(sites, str)
