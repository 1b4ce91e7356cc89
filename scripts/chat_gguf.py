"""Write SmolLM2-135M-Instruct, from the hub, as a GGUF for llama-server.

pip install -c scripts/requirements.txt gguf huggingface_hub
python scripts/chat_gguf.py FILE
"""

import argparse
import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from tiny_gguf import add_sizes, finish, tensors

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def read_json(name: str) -> Any:
    return json.loads(Path(hf_hub_download(MODEL, name)).read_bytes())


def add_network(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    add_sizes(writer, config)
    half = config["hidden_size"] // config["num_attention_heads"] // 2
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, values in tensors(Path(hf_hub_download(MODEL, "model.safetensors"))):
        known = names.get_name(name, try_suffixes=[".weight"])
        if known is None:
            raise SystemExit(f"{MODEL}: GGUF has no name for {name}")
        if "q_proj" in name or "k_proj" in name:
            # llama.cpp rotates adjacent rows, and transformers a head's two halves.
            heads = values.reshape(-1, 2, half, values.shape[1])
            values = heads.swapaxes(1, 2).reshape(values.shape)
        writer.add_tensor(known, values.astype(np.float16) if values.ndim == 2 else values)


def add_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    tokenizer = read_json("tokenizer.json")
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
    writer.add_chat_template(read_json("tokenizer_config.json")["chat_template"])


def write_gguf(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    config = read_json("config.json")
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_name(MODEL)
    add_network(writer, config)
    add_tokenizer(writer, config)
    finish(writer)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    write_gguf(parser.parse_args().file)
