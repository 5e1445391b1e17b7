import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from brainbraid import installed
from brainbraid.training import seeded

NAMES = ["mean", "max", "concat", "attention"]


def case(name, views, seed, trained=True):
    with seeded(seed):
        module = installed().make("fusion", name).latents(views, 5)
        for parameter in module.parameters() if trained else ():
            parameter.data.normal_()
        present = torch.rand(views, 7) < 0.6
        present[seed % views] = True
        return module, torch.randn(views, 7, 5), present


@pytest.mark.parametrize(
    "name, reduce", [("mean", np.mean), ("max", np.max), ("concat", np.mean), ("attention", np.mean)]
)
@given(st.integers(1, 4), st.integers(0, 1000))
def test_an_untrained_fusion_reduces_the_views_that_each_subject_has(name, reduce, views, seed):
    module, latents, present = case(name, views, seed, trained=False)
    expected = [reduce(latents[present[:, row], row].numpy(), axis=0) for row in range(7)]
    np.testing.assert_allclose(module(latents, present).detach(), expected, atol=1e-6)


@pytest.mark.parametrize("name", NAMES)
@given(st.integers(1, 4), st.integers(0, 1000))
def test_a_missing_view_reaches_neither_the_result_nor_a_gradient(name, views, seed):
    module, latents, present = case(name, views, seed)
    spoiled = latents.where(present[..., None], torch.nan).requires_grad_()
    fused = module(spoiled, present)
    fused.sum().backward()
    assert torch.equal(fused, module(latents, present))
    assert not spoiled.grad[~present].any()
    assert all(parameter.grad.isfinite().all() for parameter in module.parameters())


@pytest.mark.parametrize("name", NAMES)
def test_a_subject_with_no_view_gets_zeros(name):
    module, latents, present = case(name, 3, 0)
    present[:, 2] = False
    assert not module(latents, present)[2].any()


def test_concat_is_a_linear_map_of_the_views_side_by_side():
    module, latents, _ = case("concat", 3, 0)
    expected = torch.cat(list(latents), dim=1) @ module.projection.flatten(0, 1) / 3
    torch.testing.assert_close(module(latents, torch.ones(3, 7, dtype=bool)), expected)


def test_attention_learns_to_prefer_the_view_that_helps():
    module, latents, _ = case("attention", 3, 0, trained=False)
    everyone = torch.ones(3, 7, dtype=bool)
    for _ in range(100):
        error = (module(latents, everyone) - latents[1]).square().mean()
        for parameter, gradient in zip(
            module.parameters(), torch.autograd.grad(error, module.parameters()), strict=True
        ):
            parameter.data -= gradient
    assert error < 0.01 * (latents.mean(0) - latents[1]).square().mean()
