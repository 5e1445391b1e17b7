import warnings

import numpy as np
import pandas as pd
import pytest

import brainbraid
from brainbraid import Cohort, InputError, Model, fit

NEW = slice(48, None)
HARMONISED = {"views": ["rest"], "transforms": ["combat"]}


def scores(model, cohort):
    return model.predict(cohort)["score"].to_numpy()


def test_a_model_predicts_what_the_benchmark_does_for_an_outside_cohort(study):
    method = {"transforms": ["tangent", "combat"], "encoder": "pca", "tune": {"encoder.dim": [8]}}
    outside = study.write("outside", NEW, study.table.columns)
    evaluation = {"test_cohort": str(outside), "controls": False, "agreement": {"permutations": 0}}
    cohort = brainbraid.read_cohort(study.train)
    benchmark = brainbraid.evaluate(cohort, {"m": method}, evaluation, jobs=0).predictions
    found = fit(cohort, method).predict(outside)
    assert found[["subject", "prediction"]].equals(benchmark[["subject", "prediction"]])
    assert found["score"].to_numpy() == pytest.approx(benchmark["score"], abs=1e-5)


def test_one_subject_needs_neither_the_unused_files_nor_a_table(study):
    model = fit(study.train, {"views": ["rest"]})
    alone = study.write("alone", slice(50, 51), ["id"])
    alone.with_name("task.npz").unlink()
    bare = {"cohort": {"root": str(alone.parent), "views": {"rest": study.block["views"]["rest"]}}}
    for cohort in (alone, bare):
        assert scores(model, cohort) == pytest.approx(scores(model, study.new)[2:3], abs=1e-5)


@pytest.mark.parametrize("known_by", ["name", "other spelling", "place"])
def test_regions_in_another_order_are_matched(study, known_by):
    if known_by == "place":
        study.regions["name"] = "repeated"
    else:
        study.regions = study.regions[["name"]]
    model = fit(study.write("train", slice(48), study.table.columns), {"views": ["rest"]})
    expected = scores(model, study.write("new", NEW, ["id"]))
    if known_by == "other spelling":
        study.regions["name"] = study.regions["name"].str.lower()
    shuffled = study.write("shuffled", NEW, ["id"], np.random.default_rng(0).permutation(12))
    assert scores(model, shuffled) == pytest.approx(expected, abs=1e-6)


def test_other_regions_values_or_views_are_named(study):
    model, rest = fit(study.train, {"views": ["rest"]}), study.block["views"]["rest"]
    with pytest.raises(InputError, match=r"10 against 12\. Lacking: R11, R12"):
        model.predict(study.write("fewer", NEW, ["id"], slice(10)))
    with pytest.raises(InputError, match="holds fisher_z here, but correlation"):
        model.predict(study.write("z", NEW, ["id"], views={"rest": rest | {"values": "fisher_z"}}))
    with pytest.raises(
        InputError, match=r"cohort.yaml:\d+: cohort.views: .* 'rest', and this cohort has only fmri"
    ):
        model.predict(study.write("renamed", NEW, ["id"], views={"fmri": rest}))
    with pytest.warns(UserWarning, match="Only the model names its regions"):
        model.predict(study.write("unnamed", NEW, ["id"], views={"rest": rest | {"regions": None}}))
    study.regions.loc[0, "name"] = "Insula"
    with pytest.raises(InputError, match=r"Lacking: R01\. Extra: Insula"):
        model.predict(study.write("other", NEW, ["id"]))


def test_counts_in_place_of_weights_are_warned_of(study):
    weights = np.abs(study.cohort.views["view1"].matrices())
    trained = Cohort.from_arrays({"dti": weights}, {"y": np.arange(60) % 2}, values={"dti": "weights"})
    with pytest.warns(UserWarning, match="holds counts, and the model was trained on weights"):
        fit(trained, {}).predict(Cohort.from_arrays({"dti": np.round(100 * weights)}))


def test_a_model_asks_for_exactly_the_confounds_that_it_reads(study):
    harmonised, residual = fit(study.train, HARMONISED), fit(study.train, {"transforms": ["deconfound"]})
    with pytest.raises(InputError, match=r"no column 'site'.* need each subject's site"):
        harmonised.predict(study.new)
    without_covariates = study.write("bare", NEW, ["id", "site"], covariates=[])
    for model in (harmonised, residual):  # ComBat does not require covariates, but uses them
        with pytest.raises(InputError, match=r"need each subject's covariates \(age, hand\)"):
            model.predict(without_covariates)
    assert len(residual.predict(study.write("no_site", NEW, ["id", "hand", "age"]))) == 12


def test_sites_and_categories_are_matched_by_name_for_a_single_subject(study):
    model, columns = fit(study.train, HARMONISED), ["id", "site", "age", "hand"]
    expected = scores(model, study.write("all", NEW, columns))
    study.table[["site", "hand"]] = study.table[["site", "hand"]].map(str.upper)
    with warnings.catch_warnings(action="error"):
        assert scores(model, study.write("one", slice(49, 50), columns)) == pytest.approx(
            expected[1:2], abs=1e-5
        )
    study.table["site"] = "elsewhere"
    with pytest.warns(UserWarning, match=r"not trained on the site\(s\) elsewhere"):
        model.predict(study.write("unseen", NEW, columns))


def test_a_subject_without_any_input_is_named_and_gets_no_prediction():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=["a", "b"])
    model = fit(Cohort.from_arrays({"t": table}, {"y": table["a"] + table["b"] / 2}), {"views": ["t"]})
    new = pd.DataFrame({"b": [1.0, np.nan], "a": [2.0, np.nan], "extra": 3}, index=["kept", "blank"])
    with pytest.warns(UserWarning, match="1 left out .*: blank"):
        found = model.predict(Cohort.from_arrays({"t": new}))
    assert found["subject"].tolist() == ["kept"]
    assert found["prediction"][0] == pytest.approx(2.5, abs=0.01)


def test_a_table_that_excluded_the_target_needs_it_no_more_and_new_categories_are_warned_of(study):
    views = {"table": {"use": "table", "path": "participants.csv", "exclude": ["diagnosis"]}}
    block = {"views": views, "site": None, "groups": None, "covariates": []}
    model = fit(
        study.write("train", slice(48), ["id", "age", "hand", "diagnosis"], **block), {"views": ["table"]}
    )
    labelled = scores(model, study.write("labelled", NEW, ["id", "diagnosis", "hand", "age"], **block))
    assert (
        scores(model, study.write("new", NEW, ["id", "age", "hand"], **block)).tolist() == labelled.tolist()
    )
    study.table["hand"] = study.table["hand"].str[0]
    with pytest.warns(UserWarning, match="not seen hand=l, hand=r, which counts as none of hand=left"):
        model.predict(study.write("new", NEW, ["id", "age", "hand"], **block))


def test_a_methods_doubt_reaches_whoever_fits_it(study, cli):
    starved = {"encoder": {"use": "gssc", "budget": 1}}
    with pytest.warns(UserWarning, match="not exhaustive"):
        fit(study.train, starved)
    assert (
        "Warning: The subgraph search"
        in cli("fit", study.experiment(m=starved), "--out", study.root / "m").output
    )


def test_visits_and_more_than_two_classes_get_their_columns(study):
    matrices, visits = (
        study.cohort.views["view1"].matrices(),
        {"ids": np.arange(60) // 2, "sessions": [1, 2] * 30},
    )
    stages = np.array(["early", "mid", "late"])[np.arange(60) // 2 % 3]
    cohort = Cohort.from_arrays(
        {"rest": matrices}, {"stage": stages}, tasks={"stage": "multiclass"}, **visits
    )
    found = fit(cohort, {}).predict(cohort)
    each = found[["score_early", "score_late", "score_mid"]]
    assert list(found)[:5] == ["target", "subject", "session", "prediction", "score"]
    assert (each.idxmax(axis=1) == "score_" + found["prediction"]).all()


def test_a_row_is_chosen_by_name(study, cli):
    experiment = study.experiment(linear={}, pca={"encoder": "pca", "vary": {"encoder.dim": [2, 3]}})
    out = study.root / "model"
    for named, message in (
        ([], "'linear', 'pca[dim=2]'"),
        (["pca"], "'pca[dim=3]'"),
        (["liner"], "mean 'linear'"),
    ):
        result = cli("fit", experiment, "--out", out, *(["--method", *named] if named else []))
        assert (result.exit_code, message in result.output, out.exists()) == (2, True, False)
    assert cli("fit", experiment, "--out", out, "--method", "pca[dim=3]").exit_code == 0
    assert list(Model.load(out).embed(study.new)) == ["subject", "dim_1", "dim_2", "dim_3"]


def test_outputs_replace_only_their_own_sort_and_keep_ids_as_text(study, cli):
    fit(study.train, {"encoder": "pca"}, model := study.root / "model")
    study.cohort.ids[48] = study.table.loc[48, "id"] = "=1+1"
    new, out = study.write("new", NEW, ["id"]), study.root / "out/scores.tsv"
    assert [cli("predict", model, new, "--out", out).exit_code for _ in range(2)] == [0, 0]
    assert "diagnosis\t'=1+1\t" in out.read_text()
    assert cli("embed", model, new, "--out", embedding := out.with_name("embedding.tsv")).exit_code == 0
    assert pd.read_csv(embedding, sep="\t").set_index("subject").loc["'=1+1"].shape == (32,)
    others = [("embed", out), ("predict", new.with_name("participants.csv")), ("predict", new)]
    for command, file in others:
        before = file.read_bytes()
        assert cli(command, model, new, "--out", file).exit_code == 2
        assert file.read_bytes() == before
    refusal = cli("reconstruct", model, new, "--out", study.root / "refined.npz")
    assert (refusal.exit_code, "has no decoder" in refusal.output) == (1, True)


def test_refined_connectomes_resemble_the_subjects_own_and_read_back_as_a_stack(study, cli):
    model = fit(study.train, {"encoder": {"use": "vgae", "epochs": 10}}, folder := study.root / "model")
    command = ["reconstruct", folder, study.new, "--out", out := study.root / "refined.npz"]
    assert "--view: rest, task" in cli(*command).output
    assert [cli(*command, "--view", "rest").exit_code for _ in range(2)] == [0, 0]
    assert cli(*command[:-1], study.new.with_name("rest.npz"), "--view", "rest").exit_code == 2
    view = {"use": "stack", "path": str(out), "triangle": "upper"}
    refined = brainbraid.read_cohort({"cohort": {"views": {"rest": view}}}).views["rest"]
    assert refined.regions.names == tuple(study.regions["name"])
    assert np.array_equal(refined.values, model.reconstruct(study.new).views["rest"].values)
    truth = study.cohort.views["view1"].values
    assert np.mean((refined.values - truth[NEW]) ** 2) < np.mean((truth[:48].mean(axis=0) - truth[NEW]) ** 2)
