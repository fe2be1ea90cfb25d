"""Prepares a small open model for llama.cpp's server, to run selection.py on.

Run it as a script with huggingface_hub and gguf installed: `local_model.py FOLDER`.
It takes about 6 GB of disk. Then serve the model:
llama-server -m FOLDER/model.gguf --port 8080 -c 8192 -np 1 -n 300 --jinja
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download

MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

# The model's own chat template ignores a request's tools, so this one shows them.
TEMPLATE = """\
<|im_start|>system
You choose the function that serves the user's request. These are the functions:
<tools>
{%- for tool in tools %}
{{ tool.function | tojson }}
{%- endfor %}
</tools>
Answer with one call, in this form:
<tool_call>
{"name": "function_name", "arguments": {"argument_name": "value"}}
</tool_call><|im_end|>
{% for message in messages -%}
<|im_start|>{{ message.role }}
{{ message.content or "" }}
{%- for call in message.tool_calls or [] -%}
<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>
{%- endfor %}<|im_end|>
{% endfor -%}
{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


def tensors(path):
    """The bfloat16 tensors of a safetensors file, as float32."""
    raw = np.memmap(path, mode="r")
    start = 8 + int(raw[:8].view("<u8")[0])
    for name, entry in json.loads(raw[8:start].tobytes()).items():
        if name != "__metadata__":
            first, last = entry["data_offsets"]
            halves = raw[start + first : start + last].view("<u2")
            yield name, (halves.astype("<u4") << 16).view("<f4").reshape(entry["shape"])


def add_settings(writer, config):
    heads = config["num_attention_heads"]
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // heads)
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])


def add_tokenizer(writer, tokenizer):
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {added["content"] for added in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [kinds.CONTROL if token in special else kinds.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(TEMPLATE)


def add_weights(writer, path, config):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    eight_bits = gguf.GGMLQuantizationType.Q8_0
    for source, weights in tensors(path):
        name = names.get_name(source, try_suffixes=[".weight"])
        if name.endswith(("attn_q.weight", "attn_k.weight")):
            # llama.cpp interleaves the two halves of each rotary head.
            heads = weights.reshape(
                config["num_attention_heads"], 2, -1, weights.shape[1]
            )
            weights = heads.swapaxes(1, 2).reshape(weights.shape)
        if weights.ndim == 1:
            writer.add_tensor(name, weights)
        else:
            quantized = gguf.quantize(weights, eight_bits)
            writer.add_tensor(name, quantized, raw_dtype=eight_bits)


def main(folder):
    files = ["config.json", "tokenizer.json", "model.safetensors"]
    snapshot_download(MODEL, local_dir=folder, allow_patterns=files)
    config, tokenizer = (json.loads((folder / name).read_bytes()) for name in files[:2])
    writer = gguf.GGUFWriter(folder / "model.gguf", "llama")
    add_settings(writer, config)
    add_tokenizer(writer, tokenizer)
    add_weights(writer, folder / "model.safetensors", config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
