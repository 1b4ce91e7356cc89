"""Write a Qwen3 model, by default the tiny one, as a GGUF for llama-server and Ollama.

pip install -c scripts/requirements.txt gguf
python scripts/tiny_gguf.py [--model FOLDER] [--q8] FILE
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

MODEL = Path(__file__).resolve().parent.parent / "testdata" / "models" / "tiny-qwen3"


def tensors(shard: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    """Widen a safetensors file's bfloat16, a type that numpy lacks."""
    data = shard.read_bytes()
    body = 8 + int.from_bytes(data[:8], "little")
    for name, entry in json.loads(data[8:body]).items():
        if name == "__metadata__":
            continue
        start, end = entry["data_offsets"]
        bits = np.frombuffer(data[body + start : body + end], "<u2").astype(np.uint32)
        yield name, (bits << 16).view(np.float32).reshape(entry["shape"])


def add_sizes(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def finish(writer: gguf.GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_network(writer: gguf.GGUFWriter, model: Path, q8: bool) -> None:
    config = json.loads((model / "config.json").read_bytes())
    writer.add_file_type(
        gguf.LlamaFileType.MOSTLY_Q8_0 if q8 else gguf.LlamaFileType.ALL_F32
    )
    add_sizes(writer, config)
    writer.add_key_length(config["head_dim"])
    writer.add_value_length(config["head_dim"])
    writer.add_pooling_type(gguf.PoolingType.LAST)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.QWEN3, config["num_hidden_layers"])
    for shard in sorted(model.glob("*.safetensors")):
        for name, values in tensors(shard):
            known = names.get_name(f"model.{name}", try_suffixes=[".weight"])
            if known is None:
                raise SystemExit(f"{shard}: GGUF has no name for {name}")
            if q8 and values.ndim == 2:
                kind = gguf.GGMLQuantizationType.Q8_0
                writer.add_tensor(known, gguf.quantize(values, kind), raw_dtype=kind)
            else:
                writer.add_tensor(known, values)


def add_tokenizer(writer: gguf.GGUFWriter, tokenizer: dict[str, Any]) -> None:
    ids = dict(tokenizer["model"]["vocab"])
    kinds = dict.fromkeys(ids, gguf.TokenType.NORMAL)
    for token in tokenizer["added_tokens"]:
        ids[token["content"]] = token["id"]
        kinds[token["content"]] = (
            gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        )
    tokens = sorted(ids, key=ids.__getitem__)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("qwen2")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds[token] for token in tokens])
    writer.add_token_merges([" ".join(pair) for pair in tokenizer["model"]["merges"]])
    end = ids["<|endoftext|>"]
    writer.add_bos_token_id(end)
    writer.add_eos_token_id(end)
    writer.add_pad_token_id(end)
    writer.add_add_bos_token(False)
    writer.add_add_eos_token(True)


def write_gguf(path: Path, model: Path, q8: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = gguf.GGUFWriter(path, "qwen3")
    writer.add_name(model.name)
    add_network(writer, model, q8)
    add_tokenizer(writer, json.loads((model / "tokenizer.json").read_bytes()))
    finish(writer)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", type=Path, default=MODEL, help="a bfloat16 model")
    parser.add_argument("--q8", action="store_true", help="Q8_0 in place of float32")
    args = parser.parse_args()
    write_gguf(args.file, args.model, args.q8)
