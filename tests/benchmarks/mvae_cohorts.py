"""The real cohorts with the side views that the MVAE benchmarks use."""

from cohorts import abide, nki

from brainbraid import read_cohort

SIDE_VIEWS = {
    "abide": {
        "iq": {"columns": ["FIQ", "VIQ", "PIQ"]},
        "volumes": {"path": "freesurfer/aseg_table.tsv"},
        "srs": {"columns": ["SRS_RAW_TOTAL"]},
    },
    "nki": {"iq": {"columns": ["WASI_FULL_4", "WASI_VERB", "WASI_PERF"]}},
}


def with_side_views(name):
    cohort = abide("aal") if name == "abide" else nki()
    cohort["views"] |= {view: {"use": "table", **options} for view, options in SIDE_VIEWS[name].items()}
    return read_cohort({"cohort": cohort})
