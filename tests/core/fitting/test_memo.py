from brainbraid.fitting import memo


def test_reused_work_is_charged_once_to_each_task_and_old_entries_make_room(monkeypatch):
    clock, computed = [0.0], []
    monkeypatch.setattr(memo, "perf_counter", lambda: clock[0])
    kept = memo.Memo()

    def step(name, seconds, needs=lambda: None, size=1):
        def compute():
            needs()
            clock[0] += seconds
            computed.append(name)

        kept.get(name, compute, lambda _: size)

    step("a", 5)
    kept.start_task()
    step("ab", 2, lambda: step("a", 5))
    assert kept.borrowed_seconds == 5
    kept.start_task()
    step("ab", 2)
    step("a", 5)
    assert (kept.borrowed_seconds, computed) == (7, ["a", "ab"])
    step("huge", 1, size=2 * memo.MOST_BYTES)
    step("huge", 1)
    step("a", 5)
    assert computed == ["a", "ab", "huge", "a"]
