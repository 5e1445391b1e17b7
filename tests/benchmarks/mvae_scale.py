"""Time and peak memory of one guided, fine-tuned fold of a simulated cohort, the cohort itself included.

OMP_NUM_THREADS=1 python tests/benchmarks/mvae_scale.py [SUBJECTS [REGIONS]]
"""

import resource
import sys
import time

import numpy as np
from sklearn.metrics import roc_auc_score

from brainbraid import Subjects, Training, installed, simulate

given = [int(argument) for argument in sys.argv[1:]]
subjects, regions = given + [10_000, 200][len(given) :]
cohort = simulate(subjects, regions, noise=(1,)).cohort
view, target, rows = cohort.views["view1"], cohort.targets["diagnosis"], np.arange(subjects * 4 // 5)
sides = {name: side.take(rows) for name, side in cohort.tables.items()}
train = Training({"view": view.take(rows)}, side_views=sides, target=target.take(rows))

started = time.process_time()
encoder, ridge = installed().make("encoder", "mvae"), installed().make("head", "ridge")
state = encoder.fit(train)
head = ridge.fit(encoder.embed(state, train), train.target, rows, 0)
scores = ridge.predict(head, encoder.embed(state, Subjects({"view": view.take(slice(len(rows), None))})))
print(
    f"{subjects} subjects x {regions} regions: {time.process_time() - started:.1f} s, "
    f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB, {len(train.journal.history)} steps, "
    f"AUC {roc_auc_score(target.values[len(rows) :], scores[:, 1]):.3f}"
)
