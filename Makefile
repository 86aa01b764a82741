# Short names for the jobs of scripts/dev.py, which does its own set-up.
PYTHON ?= python3

.PHONY: demo test lint test-vllm benchmarks

demo test lint test-vllm:
	$(PYTHON) scripts/dev.py $@

benchmarks:
	$(PYTHON) scripts/dev.py run pytest tests/speed -s
