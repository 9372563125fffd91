"""Writes a language model of two layers and random weights, for llama-bench."""

import sys

import gguf
import numpy as np

WIDTH, HIDDEN, WORDS, LAYERS = 256, 512, 256, 2


def write(path: str) -> None:
    rng = np.random.default_rng(1)
    out = gguf.GGUFWriter(path, "llama")
    out.add_context_length(128)
    out.add_embedding_length(WIDTH)
    out.add_block_count(LAYERS)
    out.add_feed_forward_length(HIDDEN)
    out.add_head_count(4)
    out.add_layer_norm_rms_eps(1e-5)
    out.add_vocab_size(WORDS)
    out.add_tokenizer_model("none")

    def matrix(name: str, rows: int, columns: int) -> None:
        kind = gguf.GGMLQuantizationType.Q8_0
        values = rng.normal(0, 0.05, (rows, columns)).astype("f")
        out.add_tensor(f"{name}.weight", gguf.quantize(values, kind), raw_dtype=kind)

    def gains(name: str) -> None:
        out.add_tensor(f"{name}.weight", rng.uniform(0.5, 1.5, WIDTH).astype("f"))

    matrix("token_embd", WORDS, WIDTH)
    gains("output_norm")
    for layer in range(LAYERS):
        for name in ("attn_norm", "ffn_norm"):
            gains(f"blk.{layer}.{name}")
        for name in ("attn_q", "attn_k", "attn_v", "attn_output"):
            matrix(f"blk.{layer}.{name}", WIDTH, WIDTH)
        matrix(f"blk.{layer}.ffn_gate", HIDDEN, WIDTH)
        matrix(f"blk.{layer}.ffn_up", HIDDEN, WIDTH)
        matrix(f"blk.{layer}.ffn_down", WIDTH, HIDDEN)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    write(sys.argv[1])
