import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainbraid import MethodError, Progress, installed


def served(name, views, steps, decrease=lambda step, view: 1.0, relative=None, **options):
    """The views of each step, when the numbers are the given functions of the step."""
    progress, sequence = Progress(views), []
    schedule = installed().make("scheduler", name, **options).schedule(progress)
    for step in range(steps):
        sequence.append(list(next(schedule)))
        if relative:
            progress.observe(0, relative(step))
        progress.record(sequence[-1], [decrease(step, view) for view in sequence[-1]])
    return sequence


def flat(sequence):
    return [view for (view,) in sequence]


def test_joint_serves_everyone_and_round_robin_takes_turns():
    assert served("joint", 3, 2) == [[0, 1, 2], [0, 1, 2]]
    assert flat(served("round_robin", 3, 7)) == [0, 1, 2, 0, 1, 2, 0]


def test_proportional_fair_follows_a_hand_worked_sequence():
    # Priority is the latest decrease over the summed decreases, up to a factor that all views share.
    # After the opening pass: 4/4 and 2/2, a tie that goes to view 0. Then 1/5 and 1; 1/5 and 6/8;
    # 1/5 and 3/11; 1/5 and 1/12; 5/10 and 1/12; 0.5/10.5 and 1/12.
    decreases = [4, 2, 1, 6, 3, 1, 5, 0.5, 1]
    sequence = served("proportional_fair", 2, 9, lambda step, view: decreases[step])
    assert flat(sequence) == [0, 1, 0, 1, 1, 1, 0, 0, 1]


@given(st.integers(2, 6), st.integers(0, 10_000))
def test_proportional_fair_matches_the_recurrence_written_plainly(views, seed):
    table = np.random.default_rng(seed).normal(0.5, 1, (80, views))
    latest, theta, last, expected = np.zeros(views), np.zeros(views), np.zeros(views), []
    for t in range(1, 81):
        if t <= views:
            view = t - 1
        elif t - 1 - last.min() >= 3 * views:
            view = last.argmin()
        else:
            priority = latest / (1e-8 + theta)
            view = np.argmax(priority > priority.max() * (1 - 1e-13))  # a tie goes to the first
        latest[view], last[view] = max(table[t - 1, view], 1e-6), t
        theta += (latest * (np.arange(views) == view) - theta) / t
        expected.append(view)
    assert flat(served("proportional_fair", views, 80, lambda step, view: table[step, view])) == expected


def test_lagging_first_serves_the_worst_view_until_another_is_overdue():
    sequence = served("lagging_first", 2, 16, relative=lambda step: [0.5, 0.9])
    assert flat(sequence) == [0, 1, 1, 1, 1, 1, 1, 0, 1, 1, 1, 1, 1, 1, 0, 1]


def test_lagging_first_smooths_over_one_odd_batch():
    # From 1, halfway each step: view 0 goes 0.8, 0.7, 0.825, 0.888, 0.919, while view 1 falls to 0.903.
    def relative(step):
        return [0.6 if step < 2 else 0.95, 0.9]

    assert flat(served("lagging_first", 2, 6, relative=relative)) == [0, 1, 1, 1, 1, 0]
    assert flat(served("lagging_first", 2, 6, relative=relative, smoothing=0)) == [0, 1, 1, 0, 0, 0]


def test_lagging_first_shares_a_batch_between_views_that_lag_alike():
    progress = Progress(3)
    progress.observe([10, 10, 10], [0.90, 0.89, 0.5])
    progress.record([0, 1, 2], [0, 0, 0])
    schedule = installed().make("scheduler", "lagging_first").schedule(progress)
    # A decrease of 1 in 10 is credited as 5%, then smoothed halfway back: 0.8775 and 0.89; 0.889 and 0.868.
    for expected in (0, 1, 0):
        assert next(schedule) == [expected]
        progress.record([expected], [1])


def test_lagging_first_weighs_views_by_their_turns():
    progress = Progress(2)
    progress.record([1], [0.1])
    weights = installed().make("scheduler", "lagging_first").weights(progress)
    assert weights == pytest.approx([2 / 9, 16 / 9])
    assert installed().make("scheduler", "proportional_fair").weights(progress).tolist() == [1, 1]


@pytest.mark.parametrize("name", ["round_robin", "proportional_fair", "lagging_first"])
@given(st.integers(1, 9), st.integers(0, 10_000), st.sampled_from([-5, 0, 5]))
def test_no_view_starves_under_noisy_or_negative_changes(name, views, seed, bias):
    rng = np.random.default_rng(seed)
    scales, levels = 10.0 ** rng.integers(-8, 8, views), rng.uniform(0, 2, views)
    sequence = flat(
        served(
            name,
            views,
            30 * views,
            lambda step, view: scales[view] * (rng.standard_cauchy() + bias * (view % 2)),
            lambda step: levels + rng.normal(0, 0.05, views),
        )
    )
    for view in range(views):
        turns = np.flatnonzero(np.array([view, *sequence, view]) == view)
        assert np.diff(turns).max() <= 3 * views + 1


def test_progress_keeps_the_last_relative_loss_of_a_view_that_nobody_in_a_batch_has():
    progress = Progress(2)
    progress.observe([1, 2], [0.5, 0.7])
    progress.observe([1, 0], [0.4, np.nan])
    assert progress.relative_loss.tolist() == [0.4, 0.7]


def test_reading_gradient_norms_without_asking_for_them_is_explained():
    progress = Progress(2)
    progress.record([0], [0.1])
    with pytest.raises(MethodError, match="uses_gradient_norms"):
        _ = progress.gradient_norm
