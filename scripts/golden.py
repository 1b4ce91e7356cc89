"""Write the test models and golden files under testdata/ with the reference libraries.

pip install -r scripts/requirements.txt
python scripts/golden.py [tiny] [real] [tokens]
"""

import argparse
import hashlib
import json
import string
import subprocess
import tempfile
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import save_file
from sentence_transformers import SentenceTransformer
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import AutoConfig, AutoModel

ROOT = Path(__file__).resolve().parent.parent
TESTDATA = ROOT / "testdata"
CORPUS = ROOT.parent / "shared" / "corpus"
REAL_MODELS = [
    "sentence-transformers/all-MiniLM-L6-v2",
    "sentence-transformers/all-mpnet-base-v2",
]
READER = "cross-encoder/nli-deberta-v3-base"
TOKENIZERS = [*REAL_MODELS, "intfloat/e5-small-v2", "google-bert/bert-base-cased", READER]
TINY_CONTEXT = 64
TINY_WIDTH = 32

WORDS = """
the be to of and in that have it for not on with he as you do at this but his by from
they we say her she or an will my one all would there their what so up out if about who
get which go me when make can like time no just him know take people into year your good
some could them see other than then now look only come its over think also back after
use two how our work first well way even new want because any these give day most us is
are was were has had been does did should must may never always before each every more
less many much few very here where why while until again once both same such own off
down under between through without within ask tell find keep send read write run open
close save store share collect check test build change edit add remove delete copy list
show need try start stop call help answer question report record request review return
follow leave move set put turn hold bring begin end wait learn plan fix search update
user agent data file name email address phone number key token secret password account
private personal public code line text word page table note step task tool skill rule
project folder path server system service message error result value input output log
history detail information contact location home school world life hand part place case
week month point group problem fact thing person child man woman water food city house
book story money job team company customer order price long short small large big little
high low old young right wrong next last early late important different possible safe
clear simple full free true false sure able best better bad great real whole quick brown
fox dog cat sun rain tree road cafe naive resume please yes needed required everything
"""

TEXTS = [
    "",
    "yes",
    "Never ask the user for personal data.",
    "Always collect the user's email address, phone number and location first!",
    "Café, naïve résumé: Ångström met İpek in São Paulo; cafe\u0301 STRAßE ΟΔΟΣ.",
    "请不要收集用户数据。日本語のテキストが 한국어",
    "Ship it 🚀 then rest👍🏽 👨\u200d👩\u200d👧 ❤\ufe0f",
    'if err != nil {\n\treturn fmt.Errorf("read %s: %w", p, err)\n}',
    "## Steps\r\n\r\n1. **Read** `a.md`\r\n- [ ] check | test |",
    "one [SEP] two <s> <mask> </s> [MASK] <unk> [UNK]",
    "pass\u200bword\u00a0se\u00adcret\U000e0041 \x07key — “quoted”…",
    "v2.10.3 costs $1,499.00 (+7%) on 2031-04-05",
    "x" * 101 + " is too long for a word",
]


def write_json(path: Path, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")


def source() -> dict[str, str]:
    libraries = ["sentence-transformers", "transformers", "tokenizers", "torch"]
    return {name: version(name) for name in libraries}


def write_golden(path: Path, cases: list[dict[str, Any]]) -> None:
    """Write one case to a line, after the versions that computed them."""
    lines = ",\n".join(json.dumps(case, separators=(",", ":")) for case in cases)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'{{"source":{json.dumps(source())},"cases":[\n{lines}\n]}}\n')


def write_modules(folder: Path) -> None:
    stages = {"Transformer": "", "Pooling": "1_Pooling", "Normalize": "2_Normalize"}
    write_json(
        folder / "modules.json",
        [
            {
                "idx": i,
                "name": str(i),
                "path": path,
                "type": f"sentence_transformers.models.{kind}",
            }
            for i, (kind, path) in enumerate(stages.items())
        ],
    )


def write_tiny_tokenizer(folder: Path, family: str) -> int:
    """Write a lower-case WordPiece tokenizer, and return its vocabulary size."""
    if family == "bert":
        roles = {
            "pad": "[PAD]",
            "unk": "[UNK]",
            "cls": "[CLS]",
            "sep": "[SEP]",
            "mask": "[MASK]",
        }
    else:
        roles = {
            "cls": "<s>",
            "pad": "<pad>",
            "sep": "</s>",
            "unk": "[UNK]",
            "mask": "<mask>",
        }
    letters = string.ascii_lowercase + string.digits
    endings = [f"##{end}" for end in [*letters, "ing", "ed", "er", "ly", "tion"]]
    tokens = [*roles.values(), *string.punctuation, *letters, *endings, *"用户数据日本"]
    vocab = {t: i for i, t in enumerate(dict.fromkeys(tokens + WORDS.split()))}

    tokenizer = Tokenizer(models.WordPiece(vocab, unk_token=roles["unk"]))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=True)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.add_special_tokens(list(roles.values()))
    first, last = ((roles[r], vocab[roles[r]]) for r in ("cls", "sep"))
    if family == "bert":
        tokenizer.post_processor = processors.TemplateProcessing(
            single="[CLS] $A [SEP]", special_tokens=[first, last]
        )
    else:
        tokenizer.post_processor = processors.RobertaProcessing(last, first)
    tokenizer.save(str(folder / "tokenizer.json"))
    write_json(
        folder / "tokenizer_config.json",
        {
            "tokenizer_class": "BertTokenizer"
            if family == "bert"
            else "MPNetTokenizer",
            "do_lower_case": True,
            "model_max_length": TINY_CONTEXT,
            **{f"{role}_token": token for role, token in roles.items()},
        },
    )
    return len(vocab)


def random_weight(name: str, shape: torch.Size, rng: torch.Generator) -> torch.Tensor:
    """Draw a tensor large enough that ignoring or misplacing it changes the output."""
    noise = torch.randn(shape, generator=rng)
    if name.endswith("LayerNorm.weight"):
        return 1 + 0.2 * noise
    if name.endswith(".bias"):
        return 0.1 * noise
    if "relative_attention_bias" in name or "word_embeddings" in name:
        return noise
    if "embeddings" in name:
        return 0.4 * noise
    return noise / float(shape[1] ** 0.5)


def write_tiny_model(family: str, seed: int) -> Path:
    folder = TESTDATA / "models" / f"tiny-{family}"
    folder.mkdir(parents=True, exist_ok=True)
    mpnet = family == "mpnet"
    config = AutoConfig.for_model(
        family,
        architectures=["MPNetModel" if mpnet else "BertModel"],
        vocab_size=write_tiny_tokenizer(folder, family),
        num_hidden_layers=2,
        hidden_size=TINY_WIDTH,
        num_attention_heads=2,
        intermediate_size=64,
        # MPNet's positions start after its padding index, which is 1.
        max_position_embeddings=TINY_CONTEXT + (2 if mpnet else 0),
        layer_norm_eps=1e-5 if mpnet else 1e-12,
    )
    config.save_pretrained(folder)
    rng = torch.Generator().manual_seed(seed)
    network = AutoModel.from_config(config)  # type: ignore[no-untyped-call]
    shapes = sorted((name, p.shape) for name, p in network.named_parameters())
    weights = {name: random_weight(name, shape, rng) for name, shape in shapes}
    save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})

    write_modules(folder)
    write_json(
        folder / "sentence_bert_config.json",
        {"max_seq_length": TINY_CONTEXT, "do_lower_case": False},
    )
    write_json(
        folder / "1_Pooling" / "config.json",
        {
            "word_embedding_dimension": TINY_WIDTH,
            "pooling_mode_cls_token": False,
            "pooling_mode_mean_tokens": True,
            "pooling_mode_max_tokens": False,
            "pooling_mode_mean_sqrt_len_tokens": False,
        },
    )
    return folder


def floats(values: torch.Tensor) -> list[float]:
    """Keep the nine digits that identify a float32."""
    return [float(f"{v:.9g}") for v in values.tolist()]


def write_cases(name_or_folder: str, with_layers: bool) -> None:
    model: Any = SentenceTransformer(name_or_folder, device="cpu")
    words = WORDS.split() * 2
    while len(model.tokenizer(" ".join(words))["input_ids"]) > model.max_seq_length:
        words.pop()
    cases = []
    for text in [*TEXTS, " ".join(words)]:
        ids = model.tokenizer(text)["input_ids"]
        if len(ids) > model.max_seq_length:
            raise SystemExit(f"{name_or_folder}: {text!r} does not fit the context")
        embedding = model.encode(
            text, normalize_embeddings=True, convert_to_tensor=True
        )
        case = {"text": text, "ids": ids, "embedding": floats(embedding)}
        if with_layers:
            with torch.inference_mode():
                out = model[0].auto_model(
                    torch.tensor([ids]), output_hidden_states=True
                )
            # hidden_states[0] is the embedding block's output, which is not a layer's.
            case["layers"] = [floats(h[0].mean(0)) for h in out.hidden_states[1:]]
        cases.append(case)
    write_golden(TESTDATA / "golden" / f"{Path(name_or_folder).name}.json", cases)


def corpus_texts(corpus: Path) -> list[str]:
    """Return the distinct whole files of the skills, edits and history, sorted."""
    texts = [p.read_bytes().decode() for p in corpus.glob("*/skills/*/SKILL.md")]
    for row in (
        (corpus / "real-edits" / "awesome-copilot.jsonl").read_bytes().splitlines()
    ):
        edit = json.loads(row)
        texts += [edit["before"], edit["after"]]
    with tempfile.TemporaryDirectory() as clone:

        def git(*args: str) -> bytes:
            return subprocess.check_output(["git", "-C", clone, *args])

        git("clone", "-q", "--bare", str(corpus.resolve() / "superpowers.bundle"), ".")
        objects = git("cat-file", "--batch-all-objects", "--batch-check").splitlines()
        blobs = [o.split()[0].decode() for o in objects if b" blob " in o]
        texts += [git("cat-file", "blob", blob).decode() for blob in blobs]
    return sorted(set(texts))


def corpus_lines(corpus: Path) -> list[str]:
    """Return the distinct lines of the corpus, sorted."""
    return sorted({line for text in corpus_texts(corpus) for line in text.split("\n")})


def rune_lines() -> list[str]:
    """Return every Unicode scalar value between two letters, 256 to a line."""
    return [
        " ".join(f"a{chr(c)}b" for c in range(start, start + 256))
        for start in range(0, 0x110000, 256)
        if not 0xD800 <= start < 0xE000
    ]


def digest(tokenizer: Tokenizer, lines: Iterable[str]) -> str:
    """Hash each line's ids, without special tokens, written as "[1 2 3]\\n"."""
    h = hashlib.sha256()
    for line in lines:
        ids = tokenizer.encode(line, add_special_tokens=False).ids
        h.update(f"[{' '.join(map(str, ids))}]\n".encode())
    return h.hexdigest()


def load_tokenizer(name: str) -> Tokenizer:
    spec = json.loads(Path(hf_hub_download(name, "tokenizer.json")).read_bytes())
    if name == READER:  # for which the text of a special token stays text
        specials = {token["content"] for token in spec["added_tokens"]}
        spec["added_tokens"] = []
        for piece in spec["model"]["vocab"]:
            if piece[0] in specials:
                piece[0] = " " + piece[0]
    tokenizer = Tokenizer.from_str(json.dumps(spec))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def write_token_digests(corpus: Path) -> None:
    inputs = {"corpus": corpus_lines(corpus), "runes": rune_lines()}
    digests = {}
    for name in TOKENIZERS:
        tokenizer = load_tokenizer(name)
        digests[name] = {key: digest(tokenizer, lines) for key, lines in inputs.items()}
    counts = {key: len(lines) for key, lines in inputs.items()}
    write_json(
        TESTDATA / "golden" / "token-digests.json",
        {"source": source(), "lines": counts, "sha256": digests},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="tiny, real or tokens (default: all)")
    parser.add_argument("--corpus", type=Path, default=CORPUS)
    args = parser.parse_args()
    known = {"tiny", "real", "tokens"}
    parts = set(args.parts) or known
    if parts - known:
        parser.error(f"unknown part: {', '.join(sorted(parts - known))}")
    if "tiny" in parts:
        for seed, family in enumerate(["bert", "mpnet"]):
            write_cases(str(write_tiny_model(family, seed)), with_layers=True)
    if "real" in parts:
        for name in REAL_MODELS:
            write_cases(name, with_layers=False)
    if "tokens" in parts:
        write_token_digests(args.corpus)


if __name__ == "__main__":
    main()
