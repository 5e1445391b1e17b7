"""The encoder's graph convolutions, where training spends most of its time."""

from typing import Any

import torch
from torch import Tensor

from brainbraid.training import propagate


class Convolutions(torch.autograd.Function):
    """ReLU graph convolutions and the two linear maps that read the last one.

    Takes the graph, features (subjects x regions x channels, already propagated once), `head` (outputs x
    channels) and each layer's weight and bias. Gives the last layer times `head`, subjects x regions x
    outputs, and the mean over regions of its propagation, subjects x channels.

    The backward pass is written out so that it can work in place, so it can run only once.
    """

    @staticmethod
    def forward(context: Any, graph: Tensor, features: Tensor, head: Tensor, *layers: Tensor) -> Any:
        inputs: list[Tensor] = []
        outputs: list[Tensor] = []
        subjects, regions, _ = features.shape
        hidden = features
        for weight, bias in zip(layers[::2], layers[1::2], strict=True):
            inputs.append((propagate(graph, hidden) if inputs else hidden).flatten(0, 1))
            outputs.append(torch.addmm(bias, inputs[-1], weight.T).relu_())
            hidden = outputs[-1].view(subjects, regions, -1)
        context.save_for_backward(graph, head, *layers[::2])
        context.activations = inputs, outputs
        return hidden @ head.T, propagate(graph.mean(0)[None], hidden).squeeze(1)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Any:
        (graph, head, *weights), (inputs, outputs) = context.saved_tensors, context.activations
        del context.activations
        at_regions, at_mean = gradients[0].flatten(0, 1), gradients[1][:, None]
        shape = len(at_mean), len(graph), -1
        at_head, gradient = at_regions.T @ outputs[-1], at_regions @ head
        gradient.view(shape).addcmul_(graph.mean(0)[:, None], at_mean)
        at_layers: list[Tensor] = []
        while weights:
            weight, source = weights.pop(), inputs.pop()
            torch.ops.aten.threshold_backward.grad_input(gradient, outputs.pop(), 0, grad_input=gradient)
            at_layers[:0] = gradient.T @ source, gradient.sum(0)
            if weights:
                mixed = torch.mm(gradient, weight, out=source).view(shape)
                gradient = propagate(graph.T, mixed).flatten(0, 1)
        return None, None, at_head, *at_layers
