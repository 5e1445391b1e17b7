"""Every built-in keeps every contract. This holds the shared tests of leakage and of saving."""

from brainbraid import installed
from brainbraid.testing import checks_for, contract_tests

test_contracts = contract_tests("brainbraid")

LEAKS = {"ignores_held_out_labels", "ignores_held_out_side_views", "ignores_other_held_out_subjects"}


def test_every_encoder_and_transform_is_checked_for_leaks_and_none_needs_an_example():
    listed = {(check.component, check.name) for check in checks_for("brainbraid")}
    built_in = [entry.component for entry in installed().entries if entry.package == "brainbraid"]
    learners = [component for component in built_in if component.kind in ("encoder", "transform")]
    assert len(learners) >= 15
    assert {(f"{c.kind}/{c.name}", name) for c in learners for name in LEAKS} <= listed
    assert not [c for c in learners if any(field.is_required() for field in c.model_fields.values())]
