#!/usr/bin/env bash
# Runs the paper's open models on a GPU machine with vLLM, and writes each as a leaderboard entry.
#
#   pip install ".[vllm]" && GPUS=2 scripts/run_paper_models.sh [PRESET...]
#
# GPUS is the tensor parallel size. Qwen2.5-72B's weights alone take about 145 GB. The same command resumes.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

presets=("$@")
[ $# -gt 0 ] || presets=(qwen2.5-7b phi-4 mistral-24b qwen3.5-35b qwen2.5-72b ministral-3-14b nemotron-3-nano)
failed=()

enter() {
  local folder="runs/$1"
  shift
  colldate-bench --engine vllm --tensor-parallel-size "${GPUS:-1}" --out "$folder" "$@" &&
    colldate-board submit "$folder" --replace || failed+=("$folder")
}

for preset in "${presets[@]}"; do
  enter "$preset" --preset "$preset"
  if [ "$preset" = qwen3.5-35b ]; then
    enter "$preset-sampled" --preset "$preset" --sampled
    enter "$preset-thinking" --preset "$preset" --thinking on
  fi
done

if [ ${#failed[@]} -gt 0 ]; then
  echo "Not entered: ${failed[*]}" >&2
  exit 1
fi
