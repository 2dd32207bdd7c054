"""Runs a small real model for real_models.py: a JSON request a line in, a JSON answer a line out.

It needs torch and transformers, so it runs in an environment of its own.
"""

import json
import sys

import torch
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

OPENING = '{"template":'
# Room for any right answer here. A rambling one takes minutes on a CPU.
MOST_TOKENS = 100


def chat(model, tokenizer, request):
    """A rough JSON mode: the reply is begun for the model, and ends at the first closing brace."""
    text = tokenizer.apply_chat_template(request["messages"], add_generation_prompt=True, tokenize=False)
    prompt = tokenizer(text + OPENING, return_tensors="pt")
    size, limits = prompt["input_ids"].shape[1], {"max_new_tokens": MOST_TOKENS, "stop_strings": ["}"]}
    reply = model.generate(**prompt, **limits, tokenizer=tokenizer, do_sample=False)[0, size:]
    return {
        "text": OPENING + tokenizer.decode(reply, skip_special_tokens=True),
        "finish_reason": "length" if len(reply) == MOST_TOKENS else "stop",
        "tokens": size + len(reply),
    }


def embed(model, tokenizer, text):
    return model(**tokenizer(text, truncation=True, return_tensors="pt")).last_hidden_state[0].mean(0).tolist()


if __name__ == "__main__":
    _, kind, name = sys.argv
    loader, answer = (AutoModelForCausalLM, chat) if kind == "chat" else (AutoModel, embed)
    loaded = loader.from_pretrained(name, dtype=torch.float32), AutoTokenizer.from_pretrained(name)
    with torch.inference_mode():
        for line in sys.stdin:
            print(json.dumps(answer(*loaded, json.loads(line))), flush=True)
