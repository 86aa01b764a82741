"""colldate-bench on the model runner that vLLM uses on a GPU, but on a CPU.

That runner needs Triton, whose wheel has no CPU back end. Its interpreter runs the same kernels, slowly.
"""

import os
import sys
from types import SimpleNamespace

if __name__ == "__main__":
    os.environ |= {"TRITON_INTERPRET": "1", "VLLM_USE_V2_MODEL_RUNNER": "1"}
    from triton.backends import backends

    backends["cpu"] = SimpleNamespace(driver=SimpleNamespace(is_active=lambda: True))

    from colldate_bench.cli import main

    sys.exit(main())
