"""How evenly each scheduler leaves the views' relative losses, on views of unequal difficulty.

python tests/benchmarks/vgae_schedulers.py [nki|abide|simulated ...] [--seeds N]
"""

import argparse

import cohorts
import numpy as np
import pandas as pd

import brainbraid

SCHEDULERS = ["round_robin", "proportional_fair", "lagging_first"]


def experiment(study):
    if study == "simulated":
        simulated = {"use": "simulated", "subjects": 200, "regions": 60, "noise": [0.4, 1, 2], "seed": 11}
        views = {f"view{number}": simulated | {"part": f"view{number}"} for number in (1, 2, 3)}
        targets = {"diagnosis": {"column": "diagnosis", "positive": "patient"}}
        return {"id": "participant_id", "targets": targets, "views": views}
    return cohorts.nki() if study == "nki" else cohorts.abide("aal", "cc200", "ho")


def fitted(cohort, scheduler, seed):
    """Fit on everyone, and read the journal."""
    views = {name: filled(view) for name, view in cohort.connectomes.items()}
    train = brainbraid.Training(views, seed=seed)
    brainbraid.installed().make("encoder", "vgae", scheduler=scheduler).fit(train)
    measures = pd.DataFrame(train.journal.measures).groupby("measure")["value"]
    last = pd.DataFrame(train.journal.history).tail(len(views))
    return {
        "spread": measures.max()["relative_loss_spread"],
        "worst": measures.max()["relative_loss"],
        "mean": measures.mean()["relative_loss"],
        "active": int(measures.max()["active_latents"]),
        "last epoch's spread": last["relative_loss"].std(ddof=0),
        "turns": " / ".join(f"{turns:.0f}" for turns in last["turns"]),
        "flow": " / ".join(f"{share:.2f}" for share in last["flow"] / last["flow"].sum()),
    }


def filled(view):
    return view.with_values(
        np.where(np.isnan(view.values), np.nanmean(view.values, 0), view.values), view.kind
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["nki", "abide", "simulated"])
    parser.add_argument("--seeds", type=int, default=2)
    given = parser.parse_args()
    for study in given.studies:
        cohort = brainbraid.check(
            {"cohort": experiment(study), "methods": {"vgae": {"encoder": "vgae"}}}
        ).cohort
        rows = {(s, seed): fitted(cohort, s, seed) for s in SCHEDULERS for seed in range(given.seeds)}
        print(study, pd.DataFrame(rows.values(), index=list(rows)).round(4).to_string(), sep="\n", flush=True)
