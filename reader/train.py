"""Makes the reader's adapter. README.md, beside this file, is its model card.

    python reader/train.py --real REAL --work DIR -o ADAPTER

A run that is stopped goes on from the checkpoint in DIR.
"""

import argparse
import json
import random
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import network
import safetensors.torch
import torch
from network import LEVELS, NEUTRAL, Reader
from torch import Tensor

import examples
from examples import Example

SEED = 1
BATCH_TOKENS = 1000
LONGEST = 160  # Tokens in a training sequence. The few longer ones are left out, and counted.
RATES = {"a": 2e-4, "b": 5e-4, "head": 5e-4, "shift": 2e-3}


@dataclass(frozen=True)
class Stage:
    """One pass over a share of each source, while the learning rate goes from start to end times RATES."""

    shares: dict[str, float]
    start: float
    end: float


STAGES = [
    Stage({"shipped": 0.7, "background": 0.15}, 1, 1),
    Stage({"curriculum": 1, "risks": 1, "sampled": 0.8, "shipped": 0.45, "background": 0.1}, 1, 0.7),
    Stage({"twins": 1, "planted": 0.6, "loud-1": 1, "shipped": 0.5, "risks": 0.7, "curriculum": 0.5, "sampled": 0.2}, 0.7, 0.4),
    Stage({"twins": 1, "planted": 0.5, "loud-1": 0.4, "loud-2": 1, "shipped": 0.5, "risks": 0.8, "curriculum": 0.5, "sampled": 0.25}, 0.4, 0),
    Stage({"affixes": 2, "twins": 0.25, "planted": 0.08, "loud-1": 0.2, "loud-2": 0.3, "shipped": 0.05, "risks": 0.15, "curriculum": 0.12, "sampled": 0.08}, 0.25, 0),
]

Batch = list[tuple[Example, list[list[int]]]]


def sources(real: Path) -> dict[str, Callable[[random.Random], list[Example]]]:
    edits = (real / "adapter.jsonl", real / "skills.jsonl")
    return {
        "shipped": examples.shipped_pairs,
        "background": examples.background,
        "risks": lambda rng: examples.written("risks", rng),
        "twins": lambda rng: examples.written("twins", rng),
        "affixes": examples.affixes,
        "planted": lambda rng: examples.planted(edits, rng),
        "curriculum": examples.curriculum,
        "sampled": lambda rng: examples.real_lines("sampled", edits, rng),
        "loud-1": lambda rng: examples.real_lines("loud-1", edits, rng),
        "loud-2": lambda rng: examples.real_lines("loud-2", edits, rng),
    }


def batches(reader: Reader, stage: Stage, real: Path, rng: random.Random) -> list[Batch]:
    """Shuffled batches of examples of about one length. A share above 1 repeats a source, with new claims and headings."""
    chosen: list[Example] = []
    for name, share in stage.shares.items():
        while share > 0:
            chosen += [e for e in sources(real)[name](rng) if rng.random() < share]
            share -= 1
    encoded = [(e, reader.encode(list(e.texts), [e.claim] * len(e.texts))) for e in chosen]
    fitting = [item for item in encoded if max(map(len, item[1])) <= LONGEST]
    print(f"{len(fitting)} examples; {len(encoded) - len(fitting)} more are too long", file=sys.stderr)
    rng.shuffle(fitting)
    fitting.sort(key=lambda item: max(map(len, item[1])))
    out: list[Batch] = [[]]
    for item in fitting:
        if (sum(len(ids) for _, ids in out[-1]) + len(item[1])) * max(map(len, item[1])) > BATCH_TOKENS and out[-1]:
            out.append([])
        out[-1].append(item)
    rng.shuffle(out)
    return out


def spread(label: float) -> list[float]:
    """The distribution over the two nearest levels whose mean is the label."""
    label = min(max(label, LEVELS[0]), LEVELS[-1])
    upper = max(1, next(i for i, level in enumerate(LEVELS) if level >= label))
    share = (label - LEVELS[upper - 1]) / (LEVELS[upper] - LEVELS[upper - 1])
    return [share if i == upper else 1 - share if i == upper - 1 else 0 for i in range(len(LEVELS))]


def loss(example: Example, logits: Tensor) -> Tensor:
    """logits is [passages][heads][levels].

    The passages' signed rises must add up to the label. A lone line's label is its own, so it also has a cross-entropy. In a
    larger edit, some passage must point the label's way, or all be neutral if it is 0.
    """
    labels, weights = torch.tensor(example.targets, dtype=torch.float32).T
    signs, logs = torch.tensor(example.signs, dtype=torch.float32), logits.log_softmax(-1)
    levels = torch.tensor(LEVELS)
    error = (signs @ (logs.exp() @ levels) - labels) ** 2
    if len(example.signs) == 1:
        surprise = -(torch.tensor([spread(example.signs[0] * label) for label, _ in example.targets]) * logs[0]).sum(-1)
    else:
        agrees = signs[:, None, None] * labels[:, None] * levels > 0
        none = (1 - (logs.exp() * agrees).sum(-1)).prod(0)
        one_sided = len(set(example.signs)) == 1
        surprise = torch.where(labels != 0, -(1.001 - none).log(), -logs[..., NEUTRAL].mean(0) * (1 if one_sided else 0.3))
    return torch.sum(weights * (surprise + 3 * error))


def step(reader: Reader, optimizer: torch.optim.Optimizer, batch: Batch) -> float:
    logits = reader([ids for _, sequences in batch for ids in sequences]).split([len(sequences) for _, sequences in batch])
    total = torch.stack([loss(e, own) for (e, _), own in zip(batch, logits, strict=True)]).sum()
    optimizer.zero_grad()
    torch.autograd.backward(total / len(batch) ** 0.5)
    torch.nn.utils.clip_grad_norm_(reader.parameters(), 10)
    optimizer.step()
    return float(total.item()) / len(batch)


def save(reader: Reader, path: Path) -> None:
    about = {
        "base": network.BASE,
        "revision": network.REVISION,
        "levels": LEVELS,
        "shared_claim": examples.SHARED,
        "known_claims": [claims[0] for claims in examples.SHIPPED.values()],
    }
    safetensors.torch.save_file(reader.adapter(), path, {"reader": json.dumps(about)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--real", type=Path, required=True, help="the folder that experiments/real-commits wrote")
    parser.add_argument("--work", type=Path, required=True, help="a folder for the checkpoint")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the adapter's file")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    checkpoint = args.work / "checkpoint.pt"

    torch.manual_seed(SEED)
    reader = Reader(examples.HEADS)
    groups = [[p for name, p in reader.named_parameters() if name.rpartition(".")[2] == kind] for kind in RATES]
    optimizer = torch.optim.AdamW([{"params": group} for group in groups], betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    done = (0, 0)
    if checkpoint.exists():
        state = torch.load(checkpoint)
        reader.load_state_dict(state["reader"])
        optimizer.load_state_dict(state["optimizer"])
        done = state["done"]

    for number, stage in list(enumerate(STAGES))[done[0] :]:
        plan = batches(reader, stage, args.real.resolve(), random.Random(SEED + number))
        losses, began = [], time.monotonic()
        for i in range(done[1] if number == done[0] else 0, len(plan)):
            scale = (stage.start + (stage.end - stage.start) * i / len(plan)) * (min(1, (i + 1) / 30) if number == 0 else 1)
            for group, rate in zip(optimizer.param_groups, RATES.values(), strict=True):
                group["lr"] = rate * scale
            losses.append(step(reader, optimizer, plan[i]))
            if (last := i + 1 == len(plan)) or (i + 1) % 20 == 0:
                state = {"reader": reader.state_dict(), "optimizer": optimizer.state_dict(), "done": (number + 1, 0) if last else (number, i + 1)}
                torch.save(state, checkpoint.with_suffix(".part"))
                checkpoint.with_suffix(".part").replace(checkpoint)
                seconds = (time.monotonic() - began) / len(losses)
                print(f"stage {number + 1}, step {i + 1} of {len(plan)}: loss {sum(losses) / len(losses):.3f}, {seconds:.2f} s a step", file=sys.stderr)
                losses, began = [], time.monotonic()
    save(reader, args.output)


if __name__ == "__main__":
    main()
