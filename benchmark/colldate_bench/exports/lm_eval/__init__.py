"""A task folder for lm-eval's `--include_path`. `python -m colldate_bench.exports.lm_eval` prints its path."""
