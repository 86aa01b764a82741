"""Times the transformers engine against lm-eval's `hf` back end, and checks that their replies agree.

    pip install lm-eval==0.4.13
    python tests/speed/against_lm_eval.py --study swap --limit 2

Both get the same distinct prompts, model, precision and threads, in this process. Loading is not timed.
"""

import argparse
import time

import torch
from lm_eval.api.instance import Instance
from lm_eval.models.huggingface import HFLM

from colldate_bench.engines.local.chat_template import ChatTemplate
from colldate_bench.engines.local.transformers_engine import TransformersEngine
from colldate_bench.engines.protocol import ANSWER_CAP
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.engines.setup import Sampling, resolve_setup
from colldate_bench.experiment import Selection, new_spec, plan_of
from colldate_builder import dataset


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--study", default="swap")
    parser.add_argument("--limit", type=int, default=2)
    parser.add_argument("--batch-sizes", type=int, nargs="+", default=[4, 8, 16, 32])
    arguments = parser.parse_args()

    data, settings = dataset.load(), EngineSettings(model=arguments.model, engine="transformers", device="cpu")
    setup = resolve_setup(settings, Sampling(), data.manifest.acquired)
    plan = plan_of(new_spec(data, Selection([arguments.study], limit=arguments.limit), setup), data)
    requests = [request for request in plan.requests.values() if request.continuation is None]
    print(f"{len(requests)} prompts, float32, {torch.get_num_threads()} threads")

    engine = TransformersEngine(settings, setup.weights)
    list(engine.answer(requests[:1]))
    began = time.perf_counter()
    ours = {reply.key: reply.text for reply in engine.answer(requests)}
    our_time = time.perf_counter() - began
    print(f"colldate: {our_time:.1f} s", flush=True)

    peer = HFLM(arguments.model, dtype="float32", device="cpu", add_bos_token=False)
    template, options = (
        ChatTemplate(peer.tokenizer, arguments.model),
        {"until": [], "max_gen_toks": ANSWER_CAP, "do_sample": False},
    )
    instances = [
        Instance("generate_until", {}, (template.render(request.prompt, request.clock, request.decoding), options), at)
        for at, request in enumerate(requests)
    ]
    peer.generate_until(instances[:1], disable_tqdm=True)
    for peer.batch_size_per_gpu in arguments.batch_sizes:
        began = time.perf_counter()
        theirs = peer.generate_until(instances, disable_tqdm=True)
        seconds = time.perf_counter() - began
        same = sum(ours[request.key].strip() == text.strip() for request, text in zip(requests, theirs, strict=True))
        print(
            f"lm-eval, batch {peer.batch_size}: {seconds:.1f} s, {seconds / our_time:.2f} x; {same} replies agree",
            flush=True,
        )


if __name__ == "__main__":
    main()
