"""Trains the adapters, and scores examples with them."""

import random
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from torch.optim.swa_utils import AveragedModel

from brainconnect.core.judge.checkpoint import Checkpoint
from devtools.judge.examples import Example
from devtools.judge.network import Network

_EPOCHS = 3
_BATCH_SIZE = 16
_LEARNING_RATE = 2e-3
# The labels are a model's, so a few are wrong.
_LABEL_SMOOTHING = 0.02


class Prepared(NamedTuple):
    """An example, with its token states from the frozen layers."""

    example: Example
    states: Tensor


@torch.no_grad()
def prepare(network: Network, checkpoint: Checkpoint, examples: list[Example]) -> list[Prepared]:
    """Run the frozen layers on each example. The result is in order of length."""
    network.eval()
    embedded = [
        Prepared(example, torch.tensor(checkpoint.embed_pair(example.old, example.new)))
        for example in examples
    ]
    prepared = []
    for batch in _batches(sorted(embedded, key=lambda one: len(one.states))):
        for one, states in zip(batch, network.run_frozen(*_pad(batch)), strict=True):
            prepared.append(Prepared(one.example, states[: len(one.states)]))
    return prepared


def train(network: Network, prepared: list[Prepared]) -> Network:
    """Train, and return the mean of each epoch's weights. The last alone are overconfident."""
    averaged = AveragedModel(network)
    optimizer = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, weight_decay=0.05)
    steps = _EPOCHS * len(_batches(prepared))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (0.05 * steps), 1 - step / steps)
    )
    for epoch in range(1, _EPOCHS + 1):
        network.train()
        # Pairs of about one length go together, so that little time is spent on padding.
        batches = _batches(sorted(prepared, key=lambda one: len(one.states) + random.gauss(0, 2)))
        random.shuffle(batches)
        for batch in batches:
            labels = torch.tensor([float(one.example.is_conflict) for one in batch])
            targets = labels.clamp(_LABEL_SMOOTHING, 1 - _LABEL_SMOOTHING)
            logits = network.run_trained(*_pad(batch))
            functional.binary_cross_entropy_with_logits(logits, targets).backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        averaged.update_parameters(network)
        print(f"Epoch {epoch} of {_EPOCHS} is done.", flush=True)
    return averaged.module


@torch.no_grad()
def score(network: Network, prepared: list[Prepared]) -> list[float]:
    """Return each example's probability of a conflict."""
    network.eval()
    logits = [network.run_trained(*_pad(batch)) for batch in _batches(prepared)]
    return torch.cat(logits).sigmoid().tolist()


def _batches(prepared: list[Prepared]) -> list[list[Prepared]]:
    return [prepared[start : start + _BATCH_SIZE] for start in range(0, len(prepared), _BATCH_SIZE)]


def _pad(batch: list[Prepared]) -> tuple[Tensor, Tensor]:
    """Return the states as one tensor, and what to add to attention so that padding gets none."""
    states = pad_sequence([one.states for one in batch], batch_first=True)
    zeros = [torch.zeros(len(one.states)) for one in batch]
    return states, pad_sequence(zeros, batch_first=True, padding_value=-1e4)
