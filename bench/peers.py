"""Time the float32 peers of the in-process models, on all cores.

st and onnx print {"seconds", "tokens"} for one pass over the texts, from strings
to normalized embeddings. Tokens include the special ones and exclude padding;
a text longer than the context is cut, and counts as cut. first only loads the model
and embeds one line, to be timed from outside.

For a few long texts, --batch 1 --warm-up short makes the timed pass the only one.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer

BATCH_SIZES = (8, 16, 32)
SAMPLE_RUN = 32
SHORT_TEXT = "Ask before you read a private file."

Embed = Callable[[list[str], int], NDArray[np.float32]]


def cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def torch_peer(model: Any) -> Embed:
    def embed(texts: list[str], batch: int) -> NDArray[np.float32]:
        return np.asarray(
            model.encode(texts, batch_size=batch, normalize_embeddings=True)
        )

    return embed


class Pooled(torch.nn.Module):
    """A transformer with mean pooling and normalization, as one graph."""

    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        hidden = self.network(input_ids=ids, attention_mask=mask)[0]
        return torch.nn.functional.normalize((hidden * mask.unsqueeze(-1)).sum(1))


def export(model: Any, path: Path) -> None:
    # The example has padding, so that the trace keeps the attention mask.
    example = model.tokenizer(["a short text", "a"], padding=True, return_tensors="pt")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    axes = {0: "batch", 1: "tokens"}
    with redirect_stdout(sys.stderr):
        torch.onnx.export(
            Pooled(model[0].auto_model).eval(),
            (example["input_ids"], example["attention_mask"]),
            str(partial),
            input_names=["ids", "mask"],
            output_names=["embedding"],
            dynamic_axes={"ids": axes, "mask": axes, "embedding": {0: "batch"}},
            opset_version=17,
            dynamo=False,
        )
    partial.replace(path)


def onnx_peer(model: Any, path: Path) -> Embed:
    import onnxruntime  # here, so that the other modes do not pay for it

    if not path.exists():
        export(model, path)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = cores()
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])

    def embed(texts: list[str], batch: int) -> NDArray[np.float32]:
        ids = token_ids(model, texts)
        order = np.argsort([len(row) for row in ids], kind="stable")
        parts = []
        for start in range(0, len(order), batch):
            rows = [ids[i] for i in order[start : start + batch]]
            lengths = np.array([len(row) for row in rows])
            mask = np.arange(lengths.max()) < lengths[:, None]
            padded = np.full(mask.shape, model.tokenizer.pad_token_id, np.int64)
            padded[mask] = np.concatenate(rows)
            parts += session.run(None, {"ids": padded, "mask": mask.astype(np.int64)})
        return np.asarray(np.concatenate(parts)[np.argsort(order)])

    check = [
        "Does the export agree with the model, whatever the length?",
        "Yes.",
        "It does.",
    ]
    if not np.allclose(embed(check, 8), torch_peer(model)(check, 8), atol=1e-4):
        raise SystemExit(
            f"{path} disagrees with the model: it is stale, or pooling is not mean"
        )
    return embed


def token_ids(model: Any, texts: list[str]) -> list[list[int]]:
    encoded = model.tokenizer(texts, truncation=True, max_length=model.max_seq_length)
    return list(encoded["input_ids"])


def seconds(embed: Embed, texts: list[str], batch: int) -> float:
    start = time.perf_counter()
    embed(texts, batch)
    return time.perf_counter() - start


def sample(texts: list[str]) -> list[str]:
    """Return two runs of texts of about one length, to try batch sizes on.

    A random sample would charge large batches for padding that the full, sorted
    pass does not have.
    """
    ranked = sorted(texts, key=len)
    starts = {
        max(0, len(ranked) * quarter // 4 - SAMPLE_RUN // 2) for quarter in (2, 3)
    }
    return [text for s in sorted(starts) for text in ranked[s : s + SAMPLE_RUN]]


def best_batch(embed: Embed, texts: list[str]) -> int:
    return min(BATCH_SIZES, key=lambda batch: seconds(embed, sample(texts), batch))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["st", "onnx", "first"])
    parser.add_argument("--model", required=True, help="hub name or folder")
    parser.add_argument("--texts", type=Path, help="a JSON list of strings")
    parser.add_argument(
        "--work",
        type=Path,
        default=Path(tempfile.gettempdir()) / "traitvec-onnx",
        help="the folder that keeps ONNX exports",
    )
    parser.add_argument(
        "--batch", type=int, help="the batch size (default: the fastest on a sample)"
    )
    parser.add_argument(
        "--warm-up",
        choices=["sample", "short"],
        default="sample",
        help="warm up on a sample of the texts (default) or on one short line",
    )
    args = parser.parse_args()
    if args.batch is not None and args.batch < 1:
        parser.error("--batch must be 1 or more")
    texts = json.loads(args.texts.read_bytes()) if args.texts else []
    valid = isinstance(texts, list) and texts and all(isinstance(t, str) for t in texts)
    if args.peer != "first" and not valid:
        parser.error("--texts must name a JSON list of one or more strings")

    torch.set_num_threads(cores())
    model = SentenceTransformer(
        args.model, device="cpu", model_kwargs={"dtype": torch.float32}
    )
    if args.peer == "first":
        model.encode([SHORT_TEXT])
        return
    if args.peer == "st":
        embed = torch_peer(model)
    else:
        embed = onnx_peer(model, args.work / f"{Path(args.model).name}.onnx")
    warm_up = [SHORT_TEXT] if args.warm_up == "short" else sample(texts)
    embed(warm_up, args.batch or max(BATCH_SIZES))
    elapsed = seconds(embed, texts, args.batch or best_batch(embed, texts))
    print(
        json.dumps(
            {"seconds": elapsed, "tokens": sum(map(len, token_ids(model, texts)))}
        )
    )


if __name__ == "__main__":
    main()
