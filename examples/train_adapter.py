"""Trains a LoRA adapter to ignore collection dates, and reports its accuracy on the validation split.

    pip install "colldate[train]"
    python examples/train_adapter.py --out adapters/dated
    colldate-bench --model HuggingFaceTB/SmolLM2-360M-Instruct --adapter adapters/dated/adapter

Run the same command again to resume it. It reads no test split.
"""

import argparse
import json
import sys
from pathlib import Path
from statistics import fmean

import torch
from datasets import Dataset, load_dataset
from peft import LoraConfig
from transformers import set_seed
from transformers.trainer_utils import get_last_checkpoint
from trl import SFTConfig, SFTTrainer

from colldate_builder.dataset.loading import locate
from colldate_builder.matching import exact_match

LONGEST_ANSWER = 24  # Tokens.


def read_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--out", type=Path, required=True, help="the folder for checkpoints, the adapter and validation.json")
    add("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct", help="(%(default)s)")
    add("--dataset", help="a folder that `colldate-build training` wrote (the shipped edition)")
    add("--control", action="store_true", help="train on the same records without collection dates")
    add("--records", type=int, help="train on the first records only, two examples each (all)")
    add("--epochs", type=float, default=1, help="(%(default)s)")
    add("--batch-size", type=int, default=8, help="examples a step (%(default)s)")
    add("--learning-rate", type=float, default=5e-4, help="(%(default)s)")
    add("--rank", type=int, default=16, help="(%(default)s)")
    add("--seed", type=int, default=0, help="(%(default)s)")
    add("--save-steps", type=int, default=20, help="steps between checkpoints (%(default)s)")
    add("--validation-records", type=int, help="validate on the first records only (all)")
    return parser.parse_args()


def first_records(rows: Dataset, records: int | None) -> Dataset:
    return rows.take(min(2 * records, len(rows))) if records else rows


def claim_folder(arguments: argparse.Namespace, rows: Dataset) -> None:
    """The trainer would resume any checkpoint in the folder, also one of other data or settings."""
    free_to_change = ("out", "dataset", "save_steps", "validation_records")
    settings = {name: value for name, value in vars(arguments).items() if name not in free_to_change}
    settings["rows"] = [len(rows), rows[0], rows[-1]]
    path = arguments.out / "settings.json"
    is_empty = not any(arguments.out.glob("*"))
    if not is_empty and not (path.is_file() and json.loads(path.read_text()) == settings):
        sys.exit(f"{arguments.out} holds other files, or a training with other settings. Give --out a new folder.")
    arguments.out.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(settings, indent=1))


def train(arguments: argparse.Namespace, rows: Dataset) -> SFTTrainer:
    has_bfloat16 = torch.cuda.is_available() and torch.cuda.is_bf16_supported()
    # A CPU gains nothing from a batch, and needs far less memory without one.
    at_once = arguments.batch_size if torch.cuda.is_available() else 1
    settings = SFTConfig(
        output_dir=str(arguments.out),
        model_init_kwargs={"dtype": torch.bfloat16 if has_bfloat16 else torch.float32},
        bf16=has_bfloat16,
        num_train_epochs=arguments.epochs,
        per_device_train_batch_size=at_once,
        gradient_accumulation_steps=arguments.batch_size // at_once,
        gradient_checkpointing=False,
        learning_rate=arguments.learning_rate,
        warmup_steps=10,
        seed=arguments.seed,
        save_steps=arguments.save_steps,
        save_total_limit=2,
        logging_steps=5,
        dataloader_pin_memory=torch.cuda.is_available(),
        report_to="none",
    )
    lora = LoraConfig(
        r=arguments.rank, lora_alpha=2 * arguments.rank, target_modules="all-linear", task_type="CAUSAL_LM"
    )
    set_seed(arguments.seed)  # The adapter's first weights are drawn before the trainer seeds itself.
    trainer = SFTTrainer(arguments.model, args=settings, train_dataset=rows, peft_config=lora)
    checkpoint = get_last_checkpoint(arguments.out)
    trainer.train(resume_from_checkpoint=checkpoint)
    trainer.save_model(str(arguments.out / "adapter"))
    return trainer


def validate(trainer: SFTTrainer, rows: Dataset) -> dict[str, float]:
    """Exact match of greedy replies. A record's two rows ask the earlier question, then the later one."""
    model = trainer.model.merge_and_unload().eval()
    tokenizer = trainer.processing_class
    right, other = [], []
    for row in rows:
        prompt = tokenizer.apply_chat_template(
            row["prompt"], add_generation_prompt=True, enable_thinking=False, return_tensors="pt"
        ).to(model.device)
        tokens = model.generate(**prompt, max_new_tokens=LONGEST_ANSWER, do_sample=False, use_cache=True)
        reply = tokenizer.decode(tokens[0, prompt["input_ids"].shape[1] :], skip_special_tokens=True)
        right.append(exact_match(reply, [row["chosen"][0]["content"]]))
        other.append(exact_match(reply, [row["rejected"][0]["content"]]))
    return {
        "examples": len(right),
        "right": fmean(right),
        "right on the earlier question": fmean(right[::2]),
        "right on the later question": fmean(right[1::2]),
        "right on both questions of a record": fmean(map(min, right[::2], right[1::2])),
        "gave the other revision's answer": fmean(other),
    }


def main() -> None:
    arguments = read_arguments()
    folder = str(locate(arguments.dataset))
    configuration = "control" if arguments.control else "training"
    rows = first_records(load_dataset(folder, configuration, split="train"), arguments.records)
    # The control too is validated with collection dates, since it will be tested with them.
    validation = first_records(load_dataset(folder, "preference", split="validation"), arguments.validation_records)
    claim_folder(arguments, rows)
    report = json.dumps(validate(train(arguments, rows), validation), indent=1)
    (arguments.out / "validation.json").write_text(report)
    print(report)


if __name__ == "__main__":
    main()
