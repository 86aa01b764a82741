"""Measures what an adapter costs on ordinary prose: the model's perplexity without it and with it.

    python examples/forgetting.py adapters/dated/adapter                  the sentences of prose_record, by language
    python examples/forgetting.py adapters/dated/adapter --text book.txt  your own paragraphs

No training example holds any of that prose. Perplexity says nothing of whether the model still follows instructions.
"""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from peft import AutoPeftModelForCausalLM, PeftModel
from transformers import AutoTokenizer, PreTrainedTokenizerBase

from colldate_builder.dataset import load

LONGEST_PASSAGE = 512  # Tokens.
FEWEST_WORDS = 6
DRAWS = 10_000


def read_passages(files: list[Path]) -> dict[str, list[str]]:
    """By file, or else by language."""
    passages = defaultdict(list)
    for file in files:
        paragraphs = file.read_text(encoding="utf-8-sig").split("\n\n")
        passages[str(file)] = [text.strip() for text in paragraphs if len(text.split()) >= FEWEST_WORDS]
        if not passages[str(file)]:
            raise SystemExit(f"{file} has no paragraph of {FEWEST_WORDS} words or more.")
    if not files:
        for item in load().splits["prose_record"]:
            passages[item.language].append(item.newer.plain)
    return passages


@torch.inference_mode()
def losses(model: PeftModel, tokenizer: PreTrainedTokenizerBase, text: str) -> tuple[int, float, float]:
    """How many tokens are predicted, and their summed loss without the adapter and with it."""
    tokens = tokenizer(text, return_tensors="pt").input_ids[:, :LONGEST_PASSAGE].to(model.device)
    predicted = tokens.shape[1] - 1
    with model.disable_adapter():
        base = model(tokens, labels=tokens).loss.item()
    adapted = model(tokens, labels=tokens).loss.item()
    return predicted, base * predicted, adapted * predicted


def summary(rows: list[tuple[int, float, float]]) -> str:
    """The interval is a paired bootstrap over passages."""
    tokens, base, adapted = np.array(rows).T
    drawn = np.random.default_rng(0).integers(len(rows), size=(DRAWS, len(rows)))
    changes = np.expm1((adapted - base)[drawn].sum(axis=1) / tokens[drawn].sum(axis=1))
    low, high = np.percentile(changes, [2.5, 97.5])
    before, after = np.exp(base.sum() / tokens.sum()), np.exp(adapted.sum() / tokens.sum())
    return f"from {before:.2f} to {after:.2f}, {after / before - 1:+.1%} [{low:+.1%}, {high:+.1%}]"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("adapter", help="an adapter's folder, which names its base model")
    parser.add_argument("--text", type=Path, nargs="+", default=[], help="files of paragraphs between blank lines")
    parser.add_argument("--limit", type=int, help="most passages of each file or language (all)")
    arguments = parser.parse_args()
    passages = read_passages(arguments.text)
    dtype = "auto" if torch.cuda.is_available() else torch.float32
    model = AutoPeftModelForCausalLM.from_pretrained(arguments.adapter, dtype=dtype, device_map="auto").eval()
    tokenizer = AutoTokenizer.from_pretrained(model.active_peft_config.base_model_name_or_path)
    for name, texts in passages.items():
        rows = [losses(model, tokenizer, text) for text in texts[: arguments.limit]]
        print(f"{name}, {len(rows)} passages: perplexity {summary(rows)}")


if __name__ == "__main__":
    main()
