"""Write the decoder's test models and golden files with the reference libraries.

pip install -r scripts/requirements.txt
python scripts/golden_qwen.py tiny | smollm | tokens | shape DIR
"""

import argparse
import random
from pathlib import Path
from typing import Any

import torch
from golden import (
    CORPUS,
    TESTDATA,
    TEXTS,
    WORDS,
    corpus_texts,
    digest,
    floats,
    rune_lines,
    source,
    write_golden,
    write_json,
)
from qwen_model import add_tokens, pipeline, real_tokenizer, write_configuration
from safetensors.torch import save_file
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from transformers import AutoConfig, AutoModel, AutoTokenizer

SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
TINY_VOCABULARY = 900
TINY_SHAPE = {
    "num_hidden_layers": 3,
    "hidden_size": 64,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "head_dim": 32,
    "intermediate_size": 96,
    "max_position_embeddings": 1024,
}
TEMPLATE = "Instruct: Find how much personal data the skill asks for\nQuery:"
QWEN_TEXTS = [
    *TEXTS,
    TEMPLATE + TEXTS[3],
    "one<|endoftext|> two  <think>\u0301<|im_end|><|im_end|</think><tool_call>",
    "We'LL see: it's  two   spaces \t\n\n   indented 12345 \u00a0\u3000end   ",
    "\u1112\u1161\u11ab \u212b a" + "\u0301" * 35 + "\u0323 " + "\u3160" * 35,
]


def prose(words: int, seed: int) -> str:
    """Return lines of ten random words."""
    rng, choices = random.Random(seed), WORDS.split()
    lines = (" ".join(rng.choices(choices, k=10)) for _ in range(words // 10))
    return "".join(f"{line.capitalize()}.\n" for line in lines)


def prose_of(tokenizer: Tokenizer, tokens: int) -> str:
    """Return a text of exactly so many tokens, the end token included."""
    ids = tokenizer.encode(prose(tokens + 10, seed=tokens)).ids
    text = str(tokenizer.decode(ids[: tokens - 1]))
    if len(tokenizer.encode(text).ids) != tokens:
        raise SystemExit(f"the text cut at {tokens} tokens splits differently")
    return text


def tiny_tokenizer() -> Tokenizer:
    tokenizer = pipeline(models.BPE())
    trainer = trainers.BpeTrainer(
        vocab_size=TINY_VOCABULARY,
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator([prose(2000, seed=0), *QWEN_TEXTS * 3], trainer)
    add_tokens(tokenizer)
    return tokenizer


def random_weight(name: str, shape: torch.Size, rng: torch.Generator) -> torch.Tensor:
    """Draw a tensor large enough that ignoring or misplacing it changes the output."""
    noise = torch.randn(shape, generator=rng)
    if name.endswith("norm.weight"):
        return 1 + 0.3 * noise
    if name == "embed_tokens.weight":
        return 0.5 * noise
    return noise / float(shape[1] ** 0.5)


def write_weights(folder: Path, shards: int) -> None:
    with torch.device("meta"):
        network = AutoModel.from_config(AutoConfig.from_pretrained(folder))  # type: ignore[no-untyped-call]
    rng = torch.Generator().manual_seed(0)
    shapes = sorted((name, p.shape) for name, p in network.named_parameters())
    weights = {name: random_weight(name, s, rng).bfloat16() for name, s in shapes}
    # As in the published shards, the cut falls inside a layer.
    files = {
        name: f"model-{i * shards // len(weights) + 1:05}-of-{shards:05}.safetensors"
        for i, name in enumerate(weights)
    }
    for file in set(files.values()):
        part = {name: w for name, w in weights.items() if files[name] == file}
        save_file(part, folder / file, metadata={"format": "pt"})
    size = sum(w.nbytes for w in weights.values())
    write_json(
        folder / "model.safetensors.index.json",
        {"metadata": {"total_size": size}, "weight_map": files},
    )


def cases(
    model: str | Path, texts: list[str], with_layers: bool
) -> list[dict[str, Any]]:
    """Return each text's ids and normalized last-token state, computed in float32."""
    tokenizer = AutoTokenizer.from_pretrained(model)
    network = AutoModel.from_pretrained(model, dtype=torch.float32)
    # Hooks, because the last of transformers' hidden_states is after the final norm.
    means: list[list[float]] = []
    for layer in network.layers:
        layer.register_forward_hook(
            lambda _layer, _input, out: means.append(floats(out[0].mean(0)))
        )
    result = []
    for text in texts:
        means.clear()
        ids = tokenizer(text)["input_ids"]
        with torch.inference_mode():
            last = network(torch.tensor([ids]), use_cache=False)[0][0, -1]
        case = {"text": text, "ids": ids, "embedding": floats(last / last.norm())}
        if with_layers:
            case["layers"] = list(means)
        result.append(case)
    return result


def write_tiny() -> None:
    folder, tokenizer = TESTDATA / "models" / "tiny-qwen3", tiny_tokenizer()
    write_configuration(folder, TINY_SHAPE, tokenizer)
    write_weights(folder, shards=2)
    texts = [*QWEN_TEXTS, *(prose_of(tokenizer, n) for n in (64, 257, 900))]
    golden = cases(folder, texts, with_layers=True)
    peer = SentenceTransformer(
        str(folder), device="cpu", model_kwargs={"dtype": torch.float32}
    )
    torch.testing.assert_close(
        peer.encode(texts, convert_to_tensor=True),
        torch.tensor([case["embedding"] for case in golden]),
    )
    write_golden(TESTDATA / "golden" / "tiny-qwen3.json", golden)


def write_smollm() -> None:
    texts = [TEXTS[1], TEXTS[3], TEXTS[7], prose(250, seed=1)]
    path = TESTDATA / "golden" / f"{Path(SMOLLM).name}.json"
    write_golden(path, cases(SMOLLM, texts, with_layers=False))


def write_token_digests() -> None:
    tokenizer = real_tokenizer()
    inputs = {"corpus": corpus_texts(CORPUS), "runes": rune_lines()}
    write_json(
        TESTDATA / "golden" / "qwen-token-digests.json",
        {
            "source": source(),
            "texts": {key: len(texts) for key, texts in inputs.items()},
            "sha256": {key: digest(tokenizer, texts) for key, texts in inputs.items()},
        },
    )


def write_shape(folder: Path) -> None:
    text = prose_of(Tokenizer.from_file(str(folder / "tokenizer.json")), 2048)
    path = TESTDATA / "golden" / "qwen3-shape.json"
    write_golden(path, cases(folder, [text], with_layers=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for name, write, path, what in [
        ("tiny", write_tiny, None, "the tiny model and its golden file"),
        ("smollm", write_smollm, None, f"the golden file of {SMOLLM}"),
        ("tokens", write_token_digests, None, "digests of the real vocabulary's ids"),
        ("shape", write_shape, "folder", "the golden file of qwen_model.py's model"),
    ]:
        command = commands.add_parser(name, help=what)
        command.set_defaults(write=write)
        if path:
            command.add_argument(path, type=Path)
    args = vars(parser.parse_args())
    args.pop("write")(**args)


if __name__ == "__main__":
    main()
