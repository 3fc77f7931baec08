"""DeBERTa-v3 in torch, with frozen published weights and small trained adapters.

It is written out here so that the lower layers can run once for all epochs, and so that the
exported graph computes nothing for each pair that could be computed at load.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from brainconnect.core.judge.checkpoint import PAIR_TOKENS, Checkpoint

LAYERS, HEADS, WIDTH = 12, 6, 384
FROZEN_LAYERS = 4
RANK = 8
_DROPOUT = 0.05


class Network(nn.Module):
    """Gives the logit that a pair is a conflict."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__()
        weights = {name: torch.tensor(values) for name, values in checkpoint.weights.items()}

        def part(kind, name: str, **options) -> nn.Module:
            return kind(name, weights[f"{name}.weight"], weights[f"{name}.bias"], **options)

        self.word_norm = part(Norm, "deberta.embeddings.LayerNorm")
        self.distances = Published(
            "deberta.encoder.rel_embeddings", weights["deberta.encoder.rel_embeddings.weight"]
        )
        self.distance_norm = part(Norm, "deberta.encoder.LayerNorm")
        self.register_buffer("buckets", _list_distance_buckets())
        self.layers = nn.ModuleList(Layer(part, number) for number in range(LAYERS))
        self.pooler = part(Linear, "pooler.dense", adapted=True)
        self.classifier = part(Linear, "classifier")
        # It starts from the published verdict: contradiction against entailment and neutral.
        self.labels = nn.Parameter(torch.tensor([0.2, -0.1, -0.1]))
        self.head = nn.Linear(WIDTH, 1)
        nn.init.zeros_(self.head.weight)

    def forward(self, words: Tensor) -> Tensor:
        return self.run_trained(self.run_frozen(words))

    def run_frozen(self, words: Tensor, padding: Tensor | None = None) -> Tensor:
        """Return each token's state below the first layer that has adapters."""
        return self._run(self.layers[:FROZEN_LAYERS], self.word_norm(words), padding)

    def run_trained(self, states: Tensor, padding: Tensor | None = None) -> Tensor:
        """Return each pair's logit, from what `run_frozen` gave."""
        first = self._run(self.layers[FROZEN_LAYERS:], states, padding)[:, 0]
        published = self.classifier(functional.gelu(self.pooler(first)))
        return published @ self.labels + self.head(first)[:, 0]

    def _run(self, layers: nn.ModuleList, states: Tensor, padding: Tensor | None) -> Tensor:
        distances = self.distance_norm(self.distances.weight)[self.buckets]
        places = torch.arange(states.shape[1])
        offsets = places[:, None] - places[None, :] + states.shape[1] - 1
        for layer in layers:
            states = layer(states, distances, offsets, padding)
        return states


class Layer(nn.Module):
    """One transformer layer, whose attention adds terms for the distance between tokens."""

    def __init__(self, part, number: int) -> None:
        super().__init__()
        name, adapted = f"deberta.encoder.layer.{number}", number >= FROZEN_LAYERS
        self.is_last = number == LAYERS - 1
        self.query = part(Linear, f"{name}.attention.self.query_proj", adapted=adapted)
        self.key = part(Linear, f"{name}.attention.self.key_proj", adapted=adapted)
        self.value = part(Linear, f"{name}.attention.self.value_proj", adapted=adapted)
        self.mix = part(Linear, f"{name}.attention.output.dense", adapted=adapted)
        self.mix_norm = part(Norm, f"{name}.attention.output.LayerNorm")
        self.widen = part(Linear, f"{name}.intermediate.dense", adapted=adapted)
        self.narrow = part(Linear, f"{name}.output.dense", adapted=adapted)
        self.norm = part(Norm, f"{name}.output.LayerNorm")
        self.dropout = nn.Dropout(_DROPOUT)
        self._distance_terms: tuple[Tensor, Tensor] | None = None

    def forward(
        self, states: Tensor, distances: Tensor, offsets: Tensor, padding: Tensor | None
    ) -> Tensor:
        length = states.shape[1]
        keys, values = _split_heads(self.key(states)), _split_heads(self.value(states))
        if self.is_last:  # Only the first token's state is read.
            states, offsets = states[:, :1], offsets[:1]
        queries = _split_heads(self.query(states))
        distance_keys, distance_queries = (
            term[..., PAIR_TOKENS - length : PAIR_TOKENS + length - 1]
            for term in self._project(distances)
        )
        scores = (
            queries @ keys.transpose(2, 3)
            + _pick(queries @ distance_keys, offsets)
            + _pick(keys @ distance_queries, offsets.T).transpose(2, 3)
        ) / math.sqrt(3 * WIDTH / HEADS)
        if padding is not None:
            scores = scores + padding[:, None, None, :]
        attended = (scores.softmax(-1) @ values).transpose(1, 2).flatten(2)
        states = self.mix_norm(states + self.dropout(self.mix(attended)))
        return self.norm(states + self.dropout(self.narrow(functional.gelu(self.widen(states)))))

    def _project(self, distances: Tensor) -> tuple[Tensor, Tensor]:
        """Return each distance's key and query. No adapter touches them, so they are kept."""
        if self._distance_terms is None or torch.jit.is_tracing():
            self._distance_terms = tuple(
                functional.linear(distances, linear.weight, linear.bias)
                .reshape(-1, HEADS, WIDTH // HEADS)
                .permute(1, 2, 0)
                for linear in (self.key, self.query)
            )
        return self._distance_terms


class Published(nn.Module):
    """Frozen weights, with the name that they have in the publisher's file."""

    def __init__(self, name: str, weight: Tensor, bias: Tensor | None = None) -> None:
        super().__init__()
        self.published_name = name
        self.register_buffer("weight", weight)
        self.register_buffer("bias", bias)


class Norm(Published):
    def forward(self, states: Tensor) -> Tensor:
        return functional.layer_norm(states, (WIDTH,), self.weight, self.bias, eps=1e-7)


class Linear(Published):
    """A published linear map. If `adapted`, a trained one of low rank is added to it (LoRA)."""

    def __init__(self, name: str, weight: Tensor, bias: Tensor, *, adapted: bool = False) -> None:
        super().__init__(name, weight, bias)
        self.adapted = adapted
        if adapted:
            outputs, inputs = weight.shape
            self.down = nn.Parameter(torch.randn(RANK, inputs) / math.sqrt(inputs))
            self.up = nn.Parameter(torch.zeros(outputs, RANK))

    def forward(self, states: Tensor) -> Tensor:
        if not self.adapted:
            return functional.linear(states, self.weight, self.bias)
        if not self.training:  # ONNX Runtime computes this sum once, at load.
            return functional.linear(states, self.weight + self.up @ self.down, self.bias)
        rows = states.flatten(0, -2)
        mapped = functional.linear(rows, self.weight, self.bias)
        return mapped.addmm_(rows @ self.down.T, self.up.T).unflatten(0, states.shape[:-1])


def _list_distance_buckets() -> Tensor:
    """Return the row of each distance in the published table: exact to 128, then logarithmic."""
    distances = torch.arange(1 - PAIR_TOKENS, PAIR_TOKENS)
    far = torch.ceil(torch.log(distances.abs().clamp(min=1) / 128) / math.log(511 / 128) * 127)
    return (
        256 + torch.where(distances.abs() <= 128, distances, (far + 128) * distances.sign()).long()
    )


def _split_heads(states: Tensor) -> Tensor:
    return states.reshape(states.shape[0], -1, HEADS, WIDTH // HEADS).transpose(1, 2)


def _pick(by_distance: Tensor, offsets: Tensor) -> Tensor:
    return by_distance.gather(3, offsets.expand(by_distance.shape[0], HEADS, -1, -1))
