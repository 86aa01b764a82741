# Short names for the jobs of scripts/dev.py, which does its own set-up.
PYTHON ?= python3

.PHONY: demo test lint test-vllm test-harnesses test-floors speed benchmarks

demo test lint test-vllm test-harnesses test-floors speed:
	$(PYTHON) scripts/dev.py $@

benchmarks:
	$(PYTHON) scripts/dev.py run pytest tests/speed -s
