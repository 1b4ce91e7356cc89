"""Embed texts with a peer, on all cores: peers.py PEER MODEL WORK.

PEER is torch-float32, torch-bfloat16, onnx-float32, onnx-int8 or ollama. The torch peers
are sentence-transformers or, if MODEL is "reader", transformers. Exports of the model are
made once, and kept in the folder WORK.

Each line of the input is {"texts", "batch"}, and is answered with {"seconds", "tokens",
"vectors"}. The time is from strings to normalized embeddings. Tokens include the special
ones and exclude padding; a text longer than the context is cut, and counts as cut.
A batch of 0 asks for the texts' "lengths" and the number of matrix "weights" instead.
"""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from reader_peer import ReaderGraph, reader_tokenizer
from sentence_transformers import SentenceTransformer

HOST = "127.0.0.1"
# Room for the longest text. Ollama reloads the model whenever this changes.
OLLAMA_CONTEXT = 2304

Embed = Callable[[list[str], int], NDArray[np.float32]]
Run = Callable[[NDArray[np.int64], NDArray[np.int64]], NDArray[np.float32]]


@dataclass
class Model:
    """A graph from ids and a mask to embeddings, and the library's own way to run it."""

    graph: Any
    token_ids: Callable[[list[str]], list[list[int]]]
    padding: int
    embed: Embed | None = None


def cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Pooled(torch.nn.Module):
    """A transformer with mean pooling and normalization, as one graph."""

    def __init__(self, network: torch.nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        hidden = self.network(input_ids=ids, attention_mask=mask)[0]
        return torch.nn.functional.normalize((hidden * mask.unsqueeze(-1)).sum(1))


def load(name: str, dtype: torch.dtype) -> Model:
    if name == "reader":
        return Model(ReaderGraph(dtype).eval(), reader_tokenizer(), 0)
    model: Any = SentenceTransformer(name, device="cpu", model_kwargs={"dtype": dtype})

    def token_ids(texts: list[str]) -> list[list[int]]:
        encoded = model.tokenizer(
            texts, truncation=True, max_length=model.max_seq_length
        )
        return list(encoded["input_ids"])

    def embed(texts: list[str], batch: int) -> NDArray[np.float32]:
        return np.asarray(
            model.encode(texts, batch_size=batch, normalize_embeddings=True)
        )

    return Model(
        Pooled(model[0].auto_model).eval(),
        token_ids,
        model.tokenizer.pad_token_id,
        embed,
    )


def pad(
    model: Model, rows: list[list[int]]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    lengths = np.array([len(row) for row in rows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    padded = np.full(mask.shape, model.padding, np.int64)
    padded[mask] = np.concatenate(rows)
    return padded, mask.astype(np.int64)


def in_batches(model: Model, run: Run) -> Embed:
    """Batch texts of like lengths, as sentence-transformers does."""

    def embed(texts: list[str], batch: int) -> NDArray[np.float32]:
        ids = model.token_ids(texts)
        order = np.argsort([len(row) for row in ids], kind="stable")
        parts = [
            run(*pad(model, [ids[i] for i in order[start : start + batch]]))
            for start in range(0, len(order), batch)
        ]
        return np.asarray(np.concatenate(parts)[np.argsort(order)])

    return embed


def torch_peer(model: Model) -> Embed:
    def run(ids: NDArray[np.int64], mask: NDArray[np.int64]) -> NDArray[np.float32]:
        with torch.inference_mode():
            return np.asarray(
                model.graph(torch.from_numpy(ids), torch.from_numpy(mask)).numpy()
            )

    return model.embed or in_batches(model, run)


def made(path: Path, write: Callable[[Path], object]) -> Path:
    """Write a file, whole or not at all, unless it is there."""
    if not path.exists():
        partial = path.with_name(f"partial-{os.getpid()}-{path.name}")
        write(partial)
        partial.replace(path)
    return path


def export(model: Model, path: Path) -> None:
    # The example has padding, so that the trace keeps the attention mask.
    example = pad(model, model.token_ids(["a short text", "a"]))
    axes = {0: "batch", 1: "tokens"}
    torch.onnx.export(
        model.graph,
        tuple(map(torch.from_numpy, example)),
        str(path),
        input_names=["ids", "mask"],
        output_names=["embedding"],
        dynamic_axes={"ids": axes, "mask": axes, "embedding": {0: "batch"}},
        opset_version=17,
        dynamo=False,
    )


def onnx_peer(model: Model, stem: Path, int8: bool) -> Embed:
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    path = exact = made(Path(f"{stem}.onnx"), lambda to: export(model, to))
    if int8:
        path = made(Path(f"{stem}-int8.onnx"), lambda to: quantize_dynamic(exact, to))
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = cores()
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    return in_batches(
        model, lambda ids, mask: session.run(None, {"ids": ids, "mask": mask})[0]
    )


def ollama_peer(folder: str, stem: Path, stack: ExitStack) -> Embed:
    convert = [sys.executable, "scripts/tiny_gguf.py", "--model", folder, "--q8"]
    gguf = made(
        Path(f"{stem}-q8.gguf"), lambda to: subprocess.check_call([*convert, to])
    )
    home = stem.with_name("ollama")
    home.mkdir(exist_ok=True)
    (home / "Modelfile").write_text(f'FROM "{gguf}"\n')
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    env = os.environ | {
        "HOME": str(home),
        "OLLAMA_MODELS": str(home),
        "OLLAMA_HOST": f"{HOST}:{port}",
        "OLLAMA_KEEP_ALIVE": "-1",
        "OLLAMA_NO_CLOUD": "1",
    }
    server = subprocess.Popen(["ollama", "serve"], env=env)
    stack.callback(server.terminate)
    while subprocess.call(["ollama", "list"], env=env) != 0:
        if server.poll() is not None:
            raise SystemExit("ollama serve ended")
        time.sleep(0.2)
    subprocess.check_call(["ollama", "create", "bench"], env=env, cwd=home)
    options = {
        "num_ctx": OLLAMA_CONTEXT,
        "num_batch": OLLAMA_CONTEXT,
        "num_thread": cores(),
    }

    def embed(texts: list[str], _: int) -> NDArray[np.float32]:
        request = {
            "model": "bench",
            "input": texts,
            "truncate": False,
            "options": options,
        }
        connection = HTTPConnection(HOST, port)
        connection.request("POST", "/api/embed", json.dumps(request))
        reply = json.load(connection.getresponse())
        if "error" in reply:
            raise SystemExit(reply["error"])
        return np.asarray(reply["embeddings"], np.float32)

    return embed


def answer(model: Model, embed: Embed, texts: list[str], batch: int) -> dict[str, Any]:
    lengths = [len(ids) for ids in model.token_ids(texts)]
    if batch == 0:
        layers = model.graph.network.encoder.layer.parameters()
        return {
            "lengths": lengths,
            "weights": sum(p.numel() for p in layers if p.ndim == 2),
        }
    start = time.perf_counter()
    vectors = embed(texts, batch)
    seconds = time.perf_counter() - start
    return {"seconds": seconds, "tokens": sum(lengths), "vectors": vectors.tolist()}


def main(peer: str, name: str, work: str) -> None:
    # Whatever libraries and children print goes to standard error.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    torch.set_num_threads(cores())
    dtype = (
        torch.float32 if peer.startswith(("torch-float32", "onnx")) else torch.bfloat16
    )
    model = load(name, dtype)
    stem = Path(work).resolve() / Path(name).name
    with ExitStack() as stack:
        peers: dict[str, Callable[[], Embed]] = {
            "torch-float32": lambda: torch_peer(model),
            "torch-bfloat16": lambda: torch_peer(model),
            "onnx-float32": lambda: onnx_peer(model, stem, int8=False),
            "onnx-int8": lambda: onnx_peer(model, stem, int8=True),
            "ollama": lambda: ollama_peer(name, stem, stack),
        }
        embed = peers[peer]()
        for line in sys.stdin:
            print(
                json.dumps(answer(model, embed, **json.loads(line))),
                file=replies,
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
