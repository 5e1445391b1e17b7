"""A methods paragraph and its references, from what ran."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from brainbraid import Results
from brainbraid.report import Block, Heading, Items, Table, Text

from ..analysis.rows import baseline, site_left_out, targets
from ..analysis.sweeps import settings
from ..plots.outline import fits
from ..wording import counted, listed
from .cohort import description
from .layout import folded

NADEAU = "Nadeau and Bengio (2003). Inference for the generalization error. Machine Learning."
HOLM = "Holm (1979). A simple sequentially rejective multiple test procedure. Scand J Stat."
HAUFE = (
    "Haufe et al. (2014). On the interpretation of weight vectors of linear models in multivariate "
    "neuroimaging. NeuroImage."
)
NILEARN = "Abraham et al. (2014). Machine learning for neuroimaging with scikit-learn. Front Neuroinform."
METRICS = {"auc": "the area under the ROC curve", "r": "Pearson's r between predicted and true values"}


class References(dict[str, int]):
    def cite(self, citation: str) -> str:
        return f" [{self.setdefault(citation, len(self) + 1)}]" if citation else ""


def methods(results: Results) -> Iterator[Block]:
    provenance, references = results.provenance, References()
    ran = {name: row for name, row in provenance["methods"].items() if name not in results.failures}
    if rows := [row for row in ran.values() if not row["control"]]:
        yield Text(" ".join([description(results), *_design(results, ran)]))
        yield Text(" ".join(_statistics(results, len(rows), references)))
        yield Table(_pipelines(rows))
        used = {key: provenance["components"][key] for row in rows for key in row["components"]}
        yield Items(
            [
                f"{' '.join(key.split('/')[::-1])}{references.cite(about['citation'])}: {about['summary']}"
                for key, about in used.items()
            ]
        )
    written = [(name, settings(_set(spec))) for name, spec in results.experiment["methods"].items()]
    yield folded("Every option", pd.DataFrame(written, columns=["Method", "Options"]), "experiment.yaml")
    versions = provenance["packages"] | provenance["plugins"]
    yield Text(f"Software: {', '.join(f'{name} {version}'.strip() for name, version in versions.items())}.")
    if references:
        yield Heading("References")
        yield from (Text(f"[{place}] {citation}") for citation, place in references.items())


def _design(results: Results, ran: dict[str, Any]) -> Iterator[str]:
    evaluation, audit = results.experiment["evaluation"], results.cohort
    first, repeats = next(iter(targets(results))), evaluation["repeats"]
    folds, repeated = results.timings["fold"].nunique(), f", repeated {repeats} times" * (repeats > 1)
    if evaluation["balance"] == "undersample":
        yield f"The classes of {first} were first evened out by dropping subjects at random."
    if evaluation["test_cohort"]:
        held = results.predictions["subject"].nunique()
        how = f"on an outside cohort of {counted(held, 'subject')}, none of whom was trained on"
    elif site_left_out(results):
        how = f"by leaving out each of {folds} sites in turn"
    elif evaluation["fold_column"]:
        how = f"on the {folds} folds given in the column {evaluation['fold_column']}"
    else:
        how = f"by {folds}-fold cross-validation stratified on {first}"
    count = sum(not row["control"] for row in ran.values())
    yield f"We scored {counted(count, 'method')} {how}{repeated} (seed {evaluation['seed']})."
    if results.failures:
        yield f"{listed(results.failures)} failed and could not be scored."
    if audit["groups"] < audit["rows"] and not evaluation["test_cohort"]:
        yield "A person's sessions, and the members of a group, were always in one fold."
    yield "Filling of gaps, transforms, encoders and heads were fitted on training subjects only."
    if len(results.choices):
        yield f"Any tuning used {evaluation['inner_folds']}-fold cross-validation among them."
    if any(row["side_views"] for row in ran.values()):
        yield "Side views guided training and were withheld for held-out subjects."
    if controls := [name.removeprefix("control: ") for name, row in ran.items() if row["control"]]:
        yield f"Control models had no connectome ({'; '.join(controls)})."


def _statistics(results: Results, count: int, references: References) -> Iterator[str]:
    evaluation, all_targets = results.experiment["evaluation"], targets(results)
    for metric, words in METRICS.items():
        if names := [name for name, target in all_targets.items() if target["metric"] == metric]:
            yield f"The score for {listed(names, 20)} was {words}."
    if any(target["task"] == "multiclass" for target in all_targets.values()):
        yield "With more than two classes it was averaged over each class against the rest."
    tests = "tests against chance" + f" and against {baseline(results)}" * bool(count > 1)
    if evaluation["test_cohort"]:
        source = "a normal approximation to the bootstrap over the outside cohort's subjects or groups"
    else:
        source = f"the corrected resampled t-test{references.cite(NADEAU)}, with its overlap term doubled"
    yield f"Intervals (95%) and two-sided {tests} came from {source}."
    corrections = [f"over methods by Holm's procedure{references.cite(HOLM)}"] if count > 1 else []
    if corrections := corrections + ["over targets by Bonferroni's rule"] * (len(all_targets) > 1):
        yield f"p-values were corrected {' and '.join(corrections)}."
    if evaluation["permutations"]:
        permutations = counted(evaluation["permutations"], "permutation")
        yield f"The first repeat was also tested against the best score in {permutations} of the labels."
    if results.patterns["pattern"].astype(str).str.endswith("activation").any():
        yield f"Unless an encoder has its own, patterns are activation patterns{references.cite(HAUFE)}."
    if any(fits(results.atlas(view).coordinates) for view in results.patterns["view"].unique()):
        yield f"Brain outlines are nilearn's{references.cite(NILEARN)}."


def _pipelines(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """One line for a method and all the rows that it varies into."""
    columns = {"views": "Inputs", "side_views": "Side views", "components": "Components"}
    families = pd.DataFrame(rows).groupby("family", sort=False)[list(columns)].sum()
    families["components"] = [[key.split("/")[1] for key in keys] for keys in families["components"]]
    table = families.map(lambda names: ", ".join(dict.fromkeys(names))).rename(columns=columns)
    return table.loc[:, (table != "").any()].rename_axis("Method").reset_index()


def _set(spec: dict[str, Any]) -> dict[str, Any]:
    return {option: value for option, value in spec.items() if value not in (None, [], {})}
