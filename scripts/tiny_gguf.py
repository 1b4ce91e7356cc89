"""Write testdata/models/tiny-qwen3 as a float32 GGUF for llama-server and Ollama.

pip install -c scripts/requirements.txt gguf
python scripts/tiny_gguf.py FILE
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


def add_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.ALL_F32)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_key_length(config["head_dim"])
    writer.add_value_length(config["head_dim"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_pooling_type(gguf.PoolingType.LAST)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.QWEN3, config["num_hidden_layers"])
    for shard in sorted(MODEL.glob("*.safetensors")):
        for name, values in tensors(shard):
            known = names.get_name(f"model.{name}", try_suffixes=[".weight"])
            if known is None:
                raise SystemExit(f"{shard}: GGUF has no name for {name}")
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


def write_gguf(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    writer = gguf.GGUFWriter(path, "qwen3")
    writer.add_name(MODEL.name)
    add_network(writer, json.loads((MODEL / "config.json").read_bytes()))
    add_tokenizer(writer, json.loads((MODEL / "tokenizer.json").read_bytes()))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    write_gguf(parser.parse_args().file)
