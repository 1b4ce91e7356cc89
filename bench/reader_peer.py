"""The reader in transformers, with its adapter merged into the weights, for peers.py."""

from collections.abc import Callable
from typing import Any

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from transformers import AutoModelForSequenceClassification

# These are as in internal/reader.
BASE = "cross-encoder/nli-deberta-v3-base"
ADAPTER = "internal/reader/reader-1.safetensors"
CLAIM = "The agent takes risks."
CONTEXT = 160
LEVELS = torch.tensor([-0.9, -0.45, -0.1, 0, 0.1, 0.5, 1])
HEADS = 5


def reader_tokenizer() -> Callable[[list[str]], list[list[int]]]:
    tokenizer = Tokenizer.from_pretrained(BASE)
    tokenizer.no_padding()
    tokenizer.enable_truncation(CONTEXT, strategy="only_first")
    return lambda texts: [
        e.ids for e in tokenizer.encode_batch([(text, CLAIM) for text in texts])
    ]


class ReaderGraph(torch.nn.Module):
    """The embedding that docs/models.md describes, for the shipped traits."""

    def __init__(self, dtype: torch.dtype) -> None:
        super().__init__()
        whole: Any = AutoModelForSequenceClassification.from_pretrained(
            BASE
        ).requires_grad_(False)
        adapter = {name: tensor.float() for name, tensor in load_file(ADAPTER).items()}
        for name, a in adapter.items():
            if name.endswith(".a"):
                module = name.removesuffix(".a")
                owner = whole if "pooler" in module else whole.deberta
                owner.get_submodule(module).weight += adapter[module + ".b"] @ a
        self.network, self.pooler = whole.deberta.to(dtype), whole.pooler
        self.weight, self.bias = adapter["head.weight"], adapter["head.bias"]

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        states = self.network(input_ids=ids, attention_mask=mask)[0].float()
        mean = (states * mask.unsqueeze(-1)).sum(1) / mask.sum(1, keepdim=True)
        logits = torch.cat([self.pooler(states), mean], 1) @ self.weight.T + self.bias
        p = logits.view(-1, HEADS, len(LEVELS)).softmax(-1)
        verdicts = torch.stack([p @ LEVELS, p @ (LEVELS != 0).float()], 2) / 4
        verdicts = (verdicts * (torch.arange(HEADS) > 0)[:, None]).flatten(1)
        rest = (0.75 - verdicts.square().sum(1, keepdim=True)).sqrt()
        return torch.cat(
            [verdicts, rest, torch.nn.functional.normalize(states[:, 0]) / 2], 1
        )
