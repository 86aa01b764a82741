# Holds our use of vLLM against its newest release, also one beyond the bound in pyproject.toml.
# Once this passes for such a release, the bound can be raised.
name: Newest vLLM
on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  interface:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install --constraint constraints.txt --editable . hypothesis pytest unearth
      - run: pytest -s tests/bench/engines/local/test_vllm_interface.py
        env:
          COLLDATE_TEST_VLLM: vllm
          COLLDATE_TEST_NO_SKIP: "1"
