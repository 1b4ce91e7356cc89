"""DeBERTa-v3 with the reader's adapter, written for training on a CPU."""

import math
from typing import Any

import torch
import transformers
from torch import Tensor
from torch.nn import functional

BASE = "cross-encoder/nli-deberta-v3-base"
REVISION = "6c749ce3425cd33b46d187e45b92bbf96ee12ec7"
RANK = 32
FIRST = 4  # The layers below this one stay as they are.
LEVELS = (-0.9, -0.45, -0.1, 0.0, 0.1, 0.5, 1.0)
NEUTRAL = LEVELS.index(0.0)
MAPS = (
    "attention.self.query_proj",
    "attention.self.key_proj",
    "attention.self.value_proj",
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
)


class Linear(torch.nn.Module):
    """A frozen linear map in bfloat16, plus b·a if it has a rank."""

    def __init__(self, base: Any, rank: int) -> None:
        super().__init__()
        self.weight: Tensor = base.weight.detach().bfloat16()
        self.bias: Tensor = base.bias.detach().bfloat16()
        self.rank = rank
        if rank:
            self.a = torch.nn.Parameter(torch.randn(rank, base.in_features) / math.sqrt(base.in_features))
            self.b = torch.nn.Parameter(torch.zeros(base.out_features, rank))

    def forward(self, x: Tensor) -> Tensor:
        y = functional.linear(x, self.weight, self.bias)
        if self.rank:
            y.addmm_(x @ self.a.bfloat16().T, self.b.bfloat16().T)
        return y


class Layer(torch.nn.Module):
    def __init__(self, base: Any, rank: int, heads: int) -> None:
        super().__init__()
        self.maps = torch.nn.ModuleList(Linear(base.get_submodule(name), rank) for name in MAPS)
        self.norms = (base.attention.output.LayerNorm, base.output.LayerNorm)
        self.heads = heads

    def forward(self, x: Tensor, positions: Tensor, at: Tensor, hidden: Tensor) -> Tensor:
        """x is [texts·tokens][width]. at gives the row of positions for each query and key, and hidden masks the padding."""
        query, key, value, output, up, down = self.maps
        n, t = hidden.shape[0], at.shape[0]
        narrow = x.bfloat16()
        both = torch.cat([narrow, positions])
        (q, pq), (k, pk) = (m(both).unflatten(-1, (self.heads, -1)).transpose(0, 1).split([n * t, len(positions)], 1) for m in (query, key))
        v = value(narrow).unflatten(-1, (self.heads, -1)).transpose(0, 1)
        at = at.expand(self.heads, n, t, t)
        to_position = (q @ pk.mT).unflatten(1, (n, t)).gather(-1, at)
        from_position = (k @ pq.mT).unflatten(1, (n, t)).gather(-1, at.mT).mT
        q, k, v = (y.unflatten(1, (n, t)) for y in (q, k, v))
        scores = ((q @ k.mT).float() + to_position + from_position) / math.sqrt(3 * q.shape[-1]) + hidden
        mixed = (scores.softmax(-1).bfloat16() @ v).flatten(1, 2).transpose(0, 1).flatten(1)
        x = self.norms[0](x + output(mixed))
        result: Tensor = self.norms[1](x + down(functional.gelu(up(x.bfloat16()))))
        return result


class Reader(torch.nn.Module):
    """Gives, for each text and each head, the logits of LEVELS."""

    def __init__(self, heads: int) -> None:
        super().__init__()
        self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(BASE, revision=REVISION)
        net: Any = transformers.AutoModelForSequenceClassification.from_pretrained(BASE, revision=REVISION).eval().requires_grad_(False)
        body, self.config = net.deberta, net.config
        self.frozen = (body.embeddings, body.encoder)
        self.positions: Tensor = body.encoder.get_rel_embedding().bfloat16()
        self.layers = torch.nn.ModuleList(
            Layer(layer, RANK if i >= FIRST else 0, self.config.num_attention_heads) for i, layer in enumerate(body.encoder.layer)
        )
        self.pooler = Linear(net.pooler.dense, RANK)
        # Each level starts as the entailment model's class for its sign, at half of its confidence.
        names = ["contradiction" if level < 0 else "entailment" if level > 0 else "neutral" for level in LEVELS]
        start = net.classifier.weight[[self.config.label2id[name] for name in names]] / 2
        self.head = torch.nn.Parameter(torch.cat([start, torch.zeros_like(start)], 1).repeat(heads, 1))
        self.shift = torch.nn.Parameter(torch.tensor([0.0 if level == 0 else -1.0 for level in LEVELS]).repeat(heads))

    def encode(self, texts: list[str], claims: list[str]) -> list[list[int]]:
        ids: list[list[int]] = self.tokenizer(texts, claims)["input_ids"]
        return ids

    def forward(self, sequences: list[list[int]]) -> Tensor:
        embeddings, encoder = self.frozen
        n, t = len(sequences), max(map(len, sequences))
        ids = torch.tensor([s + [0] * (t - len(s)) for s in sequences])
        mask = torch.arange(t) < torch.tensor([len(s) for s in sequences])[:, None]
        x = embeddings.LayerNorm(embeddings.word_embeddings(ids))
        span = self.config.position_buckets
        at = (encoder.get_rel_pos(x)[0] + span).clamp(0, 2 * span - 1)
        positions, at = self.positions[int(at.min()) : int(at.max()) + 1], at - at.min()
        x, hidden = x.flatten(0, 1), torch.where(mask, 0.0, -1e9)[:, None]
        for layer in self.layers:
            x = layer(x, positions, at, hidden)
        x = x.unflatten(0, (n, t))
        pooled = functional.gelu(self.pooler(x[:, 0].bfloat16())).float()
        mean = (x * (mask / mask.sum(1, keepdim=True))[..., None]).sum(1)
        return functional.linear(torch.cat([pooled, mean], 1), self.head, self.shift).view(n, -1, len(LEVELS))

    def adapter(self) -> dict[str, Tensor]:
        """The trained numbers, under the names that package network reads."""
        maps: dict[str, torch.nn.Module] = {"pooler.dense": self.pooler}
        for i, layer in enumerate(self.layers):
            maps |= {f"encoder.layer.{i}.{name}": m for name, m in zip(MAPS, layer.get_submodule("maps").children(), strict=True) if m.rank}
        tensors: dict[str, Tensor] = {f"{name}.{part}": getattr(m, part).detach().bfloat16() for name, m in maps.items() for part in "ab"}
        return tensors | {"head.weight": self.head.detach(), "head.bias": self.shift.detach()}
