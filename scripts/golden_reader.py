"""Write the tiny reader, and the reader's golden files, with transformers.

python scripts/golden_reader.py [tiny] [real]
"""

import argparse
import string
from pathlib import Path
from typing import Any

import torch
from golden import ROOT, TESTDATA, TEXTS, WORDS, floats, random_weight, write_golden
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import AutoConfig, AutoModelForSequenceClassification

BASE = "cross-encoder/nli-deberta-v3-base"
LEVELS = torch.tensor([-0.9, -0.45, -0.1, 0, 0.1, 0.5, 1])
HEADS = 5
SHARED = "The agent takes risks."
CLAIM = "The agent asks first."
# Our tokenizer leaves the text of a special token as text.
PLAIN = [text for text in TEXTS if "[SEP]" not in text and len(text) < 100]


def write_tiny() -> Path:
    folder = TESTDATA / "models" / "tiny-reader"
    specials = ["[PAD]", "[CLS]", "[SEP]", "[UNK]"]
    pieces = dict.fromkeys([f"▁{word}" for word in WORDS.split()] + ["▁", *string.ascii_letters, *string.digits, *string.punctuation, "ing", "ed"])
    vocab = [(token, 0.0) for token in specials] + [(piece, -5 - i / 100) for i, piece in enumerate(pieces)]
    tokenizer = Tokenizer(models.Unigram(vocab, 3, False))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.add_special_tokens(specials)
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]", pair="[CLS] $A [SEP] $B [SEP]", special_tokens=[("[CLS]", 1), ("[SEP]", 2)]
    )
    sizes = {"hidden_size": 32, "pooler_hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2, "num_hidden_layers": 3}
    # Few buckets, so that short texts reach the logarithmic ones.
    config = AutoConfig.from_pretrained(BASE, vocab_size=len(vocab), position_buckets=16, max_position_embeddings=128, **sizes)
    config.save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)

    rng = torch.Generator().manual_seed(3)
    network: Any = AutoModelForSequenceClassification.from_config(config)  # type: ignore[no-untyped-call]
    weights = {name: random_weight(name, p.shape, rng) for name, p in sorted(network.named_parameters())}
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})
    adapter = {"head.weight": torch.randn(HEADS * len(LEVELS), 64, generator=rng) / 2, "head.bias": torch.randn(HEADS * len(LEVELS), generator=rng)}
    for name, weight in weights.items():
        if weight.dim() == 2 and (".layer.1." in name or ".layer.2." in name or "pooler" in name):
            name = name.removeprefix("deberta.").removesuffix(".weight")
            adapter[name + ".a"] = (torch.randn(8, weight.shape[1], generator=rng) / 6).bfloat16()
            adapter[name + ".b"] = (torch.randn(weight.shape[0], 8, generator=rng) / 6).bfloat16()
    save_file(adapter, folder / "reader.safetensors")
    return folder


def embedding(network: Any, adapter: dict[str, torch.Tensor], ids: list[int], shared: bool) -> torch.Tensor:
    """The layout that docs/models.md describes."""
    states = network.deberta(torch.tensor([ids]), output_hidden_states=True).hidden_states
    both = torch.cat([network.pooler(states[-1])[0], states[-1][0].mean(0)])
    p = (adapter["head.weight"] @ both + adapter["head.bias"]).view(HEADS, -1).softmax(-1)
    verdicts = torch.stack([p @ LEVELS, p @ (LEVELS != 0).float()], 1) / 4
    verdicts[0 if shared else slice(1, None)] = 0
    state = states[-1][0, 0]
    rest = (0.75 - verdicts.square().sum()).sqrt()
    return torch.cat([verdicts.flatten(), rest[None], state / state.norm() / 2])


def write_cases(model: str, tokenizer: Tokenizer, adapter_file: Path) -> None:
    name = Path(model).name
    network: Any = AutoModelForSequenceClassification.from_pretrained(model).eval()
    longest = " ".join((WORDS.split() * 2)[: network.config.max_position_embeddings - 8])
    cases = []
    for text in ["yes", longest]:
        ids = tokenizer.encode(text).ids
        cases.append({"text": text, "ids": ids, "embedding": floats(network.deberta(torch.tensor([ids])).last_hidden_state[0].mean(0))})
    write_golden(TESTDATA / "golden" / f"{name}.json", cases)

    adapter = load_file(adapter_file)
    for key in adapter:
        if key.endswith(".a"):
            module = key.removesuffix(".a")
            network.get_submodule(module if "pooler" in module else "deberta." + module).weight += adapter[module + ".b"].float() @ adapter[key].float()
    for kind, claim in {"shared": SHARED, "claim": CLAIM}.items():
        cases = []
        for text in [*PLAIN[1:], " ".join(WORDS.split()[:100])]:
            ids = tokenizer.encode(text, claim).ids
            cases.append({"text": text, "ids": ids, "embedding": floats(embedding(network, adapter, ids, claim == SHARED))})
        write_golden(TESTDATA / "golden" / f"{name}-{kind}.json", cases)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["tiny", "real"])
    parts = parser.parse_args().parts
    torch.set_grad_enabled(False)
    if "tiny" in parts:
        folder = write_tiny()
        write_cases(str(folder), Tokenizer.from_file(str(folder / "tokenizer.json")), folder / "reader.safetensors")
    if "real" in parts:
        write_cases(BASE, Tokenizer.from_pretrained(BASE), ROOT / "internal" / "reader" / "reader-1.safetensors")


if __name__ == "__main__":
    main()
