"""Write a SmolLM2 model, from the hub, as a GGUF for llama-server.

pip install -c scripts/requirements.txt gguf huggingface_hub
python scripts/chat_gguf.py FILE [--size 360M]
"""

import argparse
import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from tiny_gguf import add_sizes, finish, tensors


def read_json(model: str, name: str) -> Any:
    return json.loads(Path(hf_hub_download(model, name)).read_bytes())


def add_network(writer: gguf.GGUFWriter, model: str, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    add_sizes(writer, config)
    half = config["hidden_size"] // config["num_attention_heads"] // 2
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, values in tensors(Path(hf_hub_download(model, "model.safetensors"))):
        known = names.get_name(name, try_suffixes=[".weight"])
        if known is None:
            raise SystemExit(f"{model}: GGUF has no name for {name}")
        if "q_proj" in name or "k_proj" in name:
            # llama.cpp rotates adjacent rows, and transformers a head's two halves.
            heads = values.reshape(-1, 2, half, values.shape[1])
            values = heads.swapaxes(1, 2).reshape(values.shape)
        writer.add_tensor(known, values.astype(np.float16) if values.ndim == 2 else values)


def add_tokenizer(writer: gguf.GGUFWriter, model: str, config: dict[str, Any]) -> None:
    tokenizer = read_json(model, "tokenizer.json")
    ids = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.__getitem__)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(read_json(model, "tokenizer_config.json")["chat_template"])


def write_gguf(model: str, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    config = read_json(model, "config.json")
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_name(model)
    add_network(writer, model, config)
    add_tokenizer(writer, model, config)
    finish(writer)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--size", choices=["135M", "360M", "1.7B"], default="135M")
    arguments = parser.parse_args()
    write_gguf(f"HuggingFaceTB/SmolLM2-{arguments.size}-Instruct", arguments.file)
