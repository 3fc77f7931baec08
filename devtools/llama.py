"""A real llama.cpp server with a small model, on loopback. Run this module to install both."""

import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2

from devtools import conda
from devtools.postgres import free_port

FOLDER = Path(__file__).parent.parent / ".tools" / "llama"
SERVER, WEIGHTS = FOLDER / "bin" / "llama-server", FOLDER / "model.gguf"
REPOSITORY = "HuggingFaceTB/SmolLM2-360M-Instruct"


@contextmanager
def server(context: int) -> Iterator[str]:
    """Yields its base URL."""
    port = free_port()
    flags = ["--host", "127.0.0.1", "--port", str(port), "-c", str(context), "-np", "1"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([SERVER, "-m", WEIGHTS, *flags], **quiet) as process:
        try:
            while not _is_ready(port):
                assert process.poll() is None, "llama-server ended while it started"
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def _is_ready(port: int) -> bool:
    with suppress(httpx2.TransportError):
        return httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
    return False


def _convert(source: Path, target: Path) -> None:
    """SmolLM2's own weights as 8-bit GGUF, so that neither torch nor a third party is needed."""
    import gguf

    config, tokenizer, chat = (
        json.loads((source / f"{name}.json").read_text("utf-8"))
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    vocabulary = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    control = {token["content"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer = gguf.GGUFWriter(target, "llama")
    for field, value in {
        "block_count": config["num_hidden_layers"],
        "head_count": heads["q_proj"],
        "head_count_kv": heads["k_proj"],
        "context_length": config["max_position_embeddings"],
        "embedding_length": config["hidden_size"],
        "feed_forward_length": config["intermediate_size"],
        "rope_freq_base": config["rope_theta"],
        "layer_norm_rms_eps": config["rms_norm_eps"],
        "tokenizer_model": "gpt2",
        "tokenizer_pre": "smollm",
        "token_list": vocabulary,
        "token_types": [kinds.CONTROL if one in control else kinds.NORMAL for one in vocabulary],
        "token_merges": tokenizer["model"]["merges"],
        "bos_token_id": config["bos_token_id"],
        "eos_token_id": config["eos_token_id"],
        "add_bos_token": False,
        "chat_template": chat["chat_template"],
    }.items():
        getattr(writer, f"add_{field}")(value)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, tensor in _tensors(source / "model.safetensors"):
        # llama.cpp rotates neighbouring pairs, where the original rotates halves.
        if count := heads.get(name.split(".")[-2]):
            tensor = (
                tensor.reshape(count, 2, -1, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
            )
        kind = gguf.GGMLQuantizationType.Q8_0 if tensor.ndim == 2 else None
        stored = gguf.quantize(tensor, kind) if kind else tensor
        writer.add_tensor(names.get_name(name, (".weight",)), stored, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _tensors(file: Path) -> Iterator[tuple]:
    import ml_dtypes
    import numpy as np
    from safetensors import deserialize

    for name, tensor in deserialize(file.read_bytes()):
        values = np.frombuffer(tensor["data"], ml_dtypes.bfloat16)
        yield name, values.astype(np.float32).reshape(tensor["shape"])


def main() -> None:
    from huggingface_hub import snapshot_download

    if not SERVER.exists():
        conda.create(FOLDER, "llama.cpp=*=cpu*")
    if not WEIGHTS.exists():
        wanted = ["config.json", "tokenizer*.json", "model.safetensors"]
        unfinished = WEIGHTS.with_suffix(".partial")
        _convert(Path(snapshot_download(REPOSITORY, allow_patterns=wanted)), unfinished)
        unfinished.rename(WEIGHTS)


if __name__ == "__main__":
    main()
