"""Trains a LoRA adapter to ignore collection dates, and reports its accuracy on the validation split.

    pip install ".[train]"
    python examples/train_adapter.py --out adapters/dated --steps 200
    colldate-bench --model HuggingFaceTB/SmolLM2-360M-Instruct --adapter adapters/dated/checkpoint-200 --max-tokens 256

The same command resumes. It shows the model no test split.
"""

import argparse
import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from datasets import Dataset, load_dataset
from peft import AutoPeftModelForCausalLM, LoraConfig, PeftModel
from peft.helpers import disable_input_dtype_casting
from torch.nn.functional import cross_entropy
from transformers import AutoTokenizer, PreTrainedTokenizerBase, set_seed
from trl import SFTConfig, SFTTrainer

from colldate_builder.dataset.loading import locate, read_manifest
from colldate_builder.matching import exact_match
from colldate_builder.support.command import whole_number

LONGEST_REPLY = 256  # Tokens.
REPLIES_AT_ONCE = 16
LONGEST_PARAGRAPH = 512  # Tokens.
FEWEST_WORDS = 20
ON_GPU = torch.cuda.is_available()
# Where the hardware lacks bfloat16, it is emulated, and is far slower than float32.
HAS_BFLOAT16 = torch.cuda.is_bf16_supported(False) if ON_GPU else torch.cpu.get_capabilities().get("avx512_bf16", False)
DTYPE = torch.bfloat16 if HAS_BFLOAT16 else torch.float32


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    count = whole_number(1)
    add("--out", type=Path, required=True, help="the folder for checkpoints and reports")
    add("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct", help="(%(default)s)")
    add("--dataset", help="a folder that `colldate-build training` wrote (the shipped edition)")
    add("--examples", choices=("worked", "control", "training"), default="worked", help="which rows (%(default)s)")
    add("--steps", type=count, default=200, help="(%(default)s)")
    add("--batch-size", type=count, default=2, help="examples a step (%(default)s)")
    add(
        "--learning-rate",
        type=float,
        default=8e-4,
        help="at its peak in step 10, from which it falls to zero (%(default)s)",
    )
    add("--rank", type=count, default=16, help="(%(default)s)")
    add("--seed", type=int, default=0, help="(%(default)s)")
    add("--save-steps", type=count, default=50, help="steps between checkpoints (%(default)s)")
    add("--validation-records", type=count, default=200, help="two examples each (%(default)s)")
    add("--prose", type=Path, help="a text file on whose paragraphs to check forgetting")
    return parser.parse_args()


def read_paragraphs(file: Path) -> list[str]:
    blocks = file.read_text(encoding="utf-8-sig").split("\n\n")
    paragraphs = [block.strip() for block in blocks if len(block.split()) >= FEWEST_WORDS]
    if len(paragraphs) < 2:
        sys.exit(f"{file} needs at least two paragraphs of {FEWEST_WORDS} words, with a blank line between them.")
    return paragraphs


def claim_folder(arguments: argparse.Namespace, data_hash: str) -> None:
    """The trainer would resume any checkpoint in the folder, also one of other data or settings."""
    names = ("model", "steps", "batch_size", "learning_rate", "rank", "seed")
    settings = {name: getattr(arguments, name) for name in names}
    settings["data"] = data_hash
    path = arguments.out / "settings.json"
    is_ours = path.is_file() and json.loads(path.read_text()) == settings
    if any(arguments.out.glob("*")) and not is_ours:
        sys.exit(f"{arguments.out} holds other files, or a training with other settings. Give --out a new folder.")
    arguments.out.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(settings, indent=1))


def last_saved_step(folder: Path) -> int:
    """The trainer writes its state last, so a checkpoint without it was cut short."""
    states = folder.glob("checkpoint-*/trainer_state.json")
    return max((int(state.parent.name.removeprefix("checkpoint-")) for state in states), default=0)


class OnACpu(SFTTrainer):
    """TRL's own loss, without the logits of the prompt's tokens. On a CPU those take a quarter of the time."""

    def compute_loss(self, model: Any, inputs: Any, return_outputs: bool = False, num_items_in_batch: Any = 1) -> Any:
        targets = inputs.pop("labels")[:, 1:]
        in_answers = (targets >= 0).any(0).nonzero()[:, 0]
        logits = model(**inputs, logits_to_keep=in_answers, use_cache=False).logits
        return cross_entropy(logits.float().mT, targets[:, in_answers], reduction="sum") / num_items_in_batch


def train(arguments: argparse.Namespace, rows: Dataset, saved_step: int) -> None:
    # A CPU gains nothing from a batch, and needs far less memory without one.
    at_once = arguments.batch_size if ON_GPU else 1
    settings = SFTConfig(
        output_dir=str(arguments.out),
        model_init_kwargs={"dtype": DTYPE},
        use_cpu=not ON_GPU,
        bf16=HAS_BFLOAT16,
        max_steps=arguments.steps,
        per_device_train_batch_size=at_once,
        gradient_accumulation_steps=arguments.batch_size // at_once,
        gradient_checkpointing=False,
        # This keeps a record's two questions in one step, where only their dates can explain the two answers.
        train_sampling_strategy="sequential",
        learning_rate=arguments.learning_rate,
        lr_scheduler_type="linear",
        warmup_steps=10,
        seed=arguments.seed,
        save_steps=arguments.save_steps,
        logging_steps=5,
        report_to="none",
    )
    lora = LoraConfig(
        r=arguments.rank, lora_alpha=2 * arguments.rank, target_modules="all-linear", task_type="CAUSAL_LM"
    )
    rows = rows.take(min(arguments.steps * arguments.batch_size, len(rows)))
    set_seed(arguments.seed)  # The adapter's first weights are drawn before the trainer seeds itself.
    trainer = (SFTTrainer if ON_GPU else OnACpu)(arguments.model, args=settings, train_dataset=rows, peft_config=lora)
    # peft saves a set in another order in each process, which would give equal weights another fingerprint.
    saved = trainer.model.active_peft_config
    saved.target_modules = sorted(saved.target_modules)
    with disable_input_dtype_casting(trainer.model):  # Autocast would cast each input straight back.
        trainer.train(resume_from_checkpoint=str(arguments.out / f"checkpoint-{saved_step}") if saved_step else None)


def greedy_replies(model: PeftModel, tokenizer: PreTrainedTokenizerBase, rows: Dataset) -> Iterator[str]:
    for batch in rows.iter(REPLIES_AT_ONCE):
        prompts = tokenizer.apply_chat_template(
            batch["prompt"], add_generation_prompt=True, enable_thinking=False, padding=True, return_tensors="pt"
        ).to(model.device)
        tokens = model.generate(**prompts, max_new_tokens=LONGEST_REPLY, do_sample=False)
        yield from tokenizer.batch_decode(tokens[:, prompts["input_ids"].shape[1] :], skip_special_tokens=True)


def accuracy(replies: list[str], rows: Dataset, kinds: Dataset) -> list[str]:
    """Exact match of what follows the thinking. A record has two rows in a row."""
    hits = defaultdict(list)
    for reply, row, about in zip(replies, rows, kinds, strict=False):
        answer = reply.rpartition("</think>")[2]
        right, wrong = (exact_match(answer, [row[side][0]["content"]]) for side in ("chosen", "rejected"))
        hits["all: gave either answer"].append(right or wrong)
        for kind in ("all: right", *about["kinds"]):
            hits[kind].append(right)
    right = hits["all: right"]
    hits["all: records right on both questions"] = list(map(min, right[::2], right[1::2]))
    return [f"{fmean(hits[kind]):6.1%} of {len(hits[kind]):3}  {kind}" for kind in sorted(hits)]


@torch.inference_mode()
def forgetting(model: PeftModel, tokenizer: PreTrainedTokenizerBase, paragraphs: list[str]) -> str:
    """Perplexity without the adapter and with it. The interval is a paired bootstrap over paragraphs."""
    losses = []
    for paragraph in paragraphs:
        tokens = tokenizer(paragraph, return_tensors="pt").input_ids[:, :LONGEST_PARAGRAPH].to(model.device)
        with model.disable_adapter():
            base_loss = model(tokens, labels=tokens).loss.item()
        losses.append((base_loss, model(tokens, labels=tokens).loss.item(), tokens.shape[1] - 1))
    base, adapted, lengths = np.array(losses).T
    before, after = (np.exp(np.average(loss, weights=lengths)) for loss in (base, adapted))
    drawn = np.random.default_rng(0).integers(len(losses), size=(10_000, len(losses)))
    changes = np.expm1(np.average((adapted - base)[drawn], weights=lengths[drawn], axis=1))
    low, high = np.percentile(changes, [2.5, 97.5])
    change = f"{after / before - 1:+.1%} [{low:+.1%}, {high:+.1%}]"
    return f"Perplexity on {len(losses)} paragraphs went from {before:.2f} to {after:.2f}, {change}."


def main() -> None:
    arguments = read_arguments()
    paragraphs = read_paragraphs(arguments.prose) if arguments.prose else []
    folder = locate(arguments.dataset)
    configurations = read_manifest(folder).training
    if not configurations:
        sys.exit(f"{folder} has no training data. Give --dataset a folder that `colldate-build training` wrote.")
    claim_folder(arguments, configurations[arguments.examples]["train"].hash)
    saved_step = last_saved_step(arguments.out)
    if saved_step < arguments.steps:
        train(arguments, load_dataset(str(folder), arguments.examples, split="train"), saved_step)

    adapter = arguments.out / f"checkpoint-{arguments.steps}"
    model = AutoPeftModelForCausalLM.from_pretrained(adapter, dtype=DTYPE).to("cuda" if ON_GPU else "cpu")
    tokenizer = AutoTokenizer.from_pretrained(adapter, padding_side="left")
    # The control too is validated with collection dates, since it will be tested with them.
    rows = load_dataset(str(folder), "preference", split=f"validation[:{2 * arguments.validation_records}]")
    replies = list(greedy_replies(model, tokenizer, rows))
    (arguments.out / f"replies-{arguments.steps}.json").write_text(json.dumps(replies, indent=1))
    lines = accuracy(replies, rows, load_dataset(str(folder), "kinds", split="validation"))
    if paragraphs:
        lines.append(forgetting(model, tokenizer, paragraphs))
    report = "\n".join([f"{adapter} on the validation split", *lines])
    (arguments.out / f"validation-{arguments.steps}.txt").write_text(f"{report}\n", encoding="utf-8")
    print(report)


if __name__ == "__main__":
    main()
