"""Simulated cohorts on disk, in each format that the size benchmark reads."""

import shutil

import h5py
import networkx as nx
import nibabel
import numpy as np
import pandas as pd
from scipy.io import savemat

import brainbraid

DISTINCT = 100
"""Per-subject files past this many are hard links, which keeps 10,000 text matrices off the disk."""


def write_matlab_73(path, matrix):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["connectivity"] = matrix
        file["connectivity"].attrs["MATLAB_class"] = np.bytes_("single")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def write_cifti(path, matrix):
    axes = nibabel.cifti2.cifti2_axes
    surface = axes.BrainModelAxis.from_surface(np.arange(len(matrix)), len(matrix), "cortex_left")
    parcels = axes.ParcelsAxis.from_brain_models([(f"R{n}", surface[n : n + 1]) for n in range(len(matrix))])
    nibabel.Cifti2Image(matrix, (parcels, parcels)).to_filename(path)


def sparse_graph(matrix):
    return nx.from_numpy_array(np.where(matrix > np.quantile(matrix, 0.8), matrix, 0).astype(float))


def series(matrix):
    return np.random.default_rng(0).standard_normal((150, len(matrix))) @ matrix + 100


WRITERS = {
    "text": (".csv", lambda path, matrix: np.savetxt(path, matrix, "%.6f", ",")),
    "npy": (".npy", np.save),
    "matlab": (".mat", lambda path, matrix: savemat(path, {"connectivity": matrix})),
    "matlab73": (".mat", write_matlab_73),
    "cifti": (".pconn.nii", write_cifti),
    "graphml": (".graphml", lambda path, matrix: nx.write_graphml(sparse_graph(matrix), path)),
    "edgelist": (".edgelist", lambda path, matrix: nx.write_weighted_edgelist(sparse_graph(matrix), path)),
    "timeseries": (".tsv", lambda path, matrix: np.savetxt(path, series(matrix), "%.4f", "\t")),
}


def write_cohort(folder, subjects, regions):
    cohort = brainbraid.simulate(subjects, regions, noise=[1.0]).cohort
    table = pd.DataFrame(cohort.views["clinical"].values, columns=cohort.views["clinical"].columns)
    table = table.assign(
        id=cohort.ids, site=cohort.confounds.site, age=cohort.confounds.covariates.values[:, 0]
    )
    edges = cohort.views["view1"].values
    np.savez(folder / "stack.npz", ids=cohort.ids, edges=edges)
    np.save(folder / "matrices.npy", cohort.views["view1"].take(slice(DISTINCT)).matrices(diagonal=1.0))
    table.assign(diagnosis=cohort.targets["diagnosis"].values.astype(int)).to_csv(
        folder / "people.csv", index=False
    )


def write_files(folder, reader):
    suffix, write = WRITERS[reader]
    matrices, ids = np.load(folder / "matrices.npy"), pd.read_csv(folder / "people.csv")["id"]
    shutil.rmtree(folder / reader, ignore_errors=True)
    (folder / reader).mkdir()
    paths = [folder / reader / f"{subject}{suffix}" for subject in ids]
    shared = folder.parent / f"{reader}-{matrices.shape[1]}"  # the same files serve every cohort size
    if not shared.exists():
        shared.mkdir()
        for number, matrix in enumerate(matrices):
            write(shared / f"{number}{suffix}", matrix)
    for number, path in enumerate(paths):
        path.hardlink_to(shared / f"{number % len(matrices)}{suffix}")
