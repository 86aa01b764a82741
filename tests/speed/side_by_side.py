"""Times our engines against a peer on the same distinct prompts, threads and machine. Loading is not timed.

    python3 scripts/dev.py speed

runs every peer, each in its own environment. `llama-server` must be on the PATH, compiled for this processor.
"""

import argparse
import json
import socket
import subprocess
import tempfile
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import torch

from colldate_bench.engines.local.checkpoint import Checkpoint
from colldate_bench.engines.protocol import new_request
from colldate_bench.engines.registry import open_model
from colldate_bench.engines.settings import EngineSettings
from colldate_bench.engines.setup import Sampling
from colldate_bench.experiment import Selection, new_spec, plan_of
from colldate_builder import dataset
from floor import best_rate, operations

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Race:
    """The first to run is the one that the others are compared with."""

    def __init__(self, arguments):
        data = dataset.load()
        self.model = arguments.model
        self._clock = data.manifest.acquired
        self._sampling = Sampling(max_tokens=arguments.max_tokens)
        setup = self._open(engine="transformers").setup
        selection = Selection([arguments.study], arguments.split, limit=arguments.limit)
        requests = plan_of(new_spec(data, selection, setup), data).requests.values()
        self.requests = [request for request in requests if request.continuation is None]
        self.checkpoint = Checkpoint(EngineSettings(model=self.model), setup.weights)
        self.jobs, _ = self.checkpoint.fitting_jobs(self.requests, None)
        self.first = None
        print(f"{self.model}, {arguments.study}: {len(self.requests)} prompts, {torch.get_num_threads()} threads")

    def _open(self, **settings):
        return open_model(EngineSettings(**{"model": self.model} | settings), self._sampling, self._clock)

    def time(self, name, answer):
        began = time.perf_counter()
        texts = [text.strip() for text in answer()]
        seconds = time.perf_counter() - began
        self.first = self.first or (seconds, texts)
        same = sum(ours == theirs for ours, theirs in zip(self.first[1], texts, strict=True))
        print(
            f"{name}: {seconds:.1f} s, {seconds / self.first[0]:.2f} times the first; {same} equal replies", flush=True
        )

    def engine(self, name, **settings):
        engine = self._open(**settings).open()
        engine.prepare(self.requests, {})
        # The warm-up shares no source with the prompts, so it leaves none in a cache.
        list(engine.answer([new_request("Say hello.", self._clock, self.requests[0].decoding)]))
        replies = {}

        def answer():
            replies.update((reply.key, reply) for reply in engine.answer(self.requests))
            return [replies[request.key].text for request in self.requests]

        self.time(name, answer)
        return [replies[request.key] for request in self.requests]


def against_vllm(race, _):
    replies = race.engine("float32", engine="transformers", device="cpu")
    rate = best_rate(torch.device("cpu"), torch.float32)
    lengths = [reply.output_tokens for reply in replies]
    floor = operations(race.checkpoint.config, [job.ids for job in race.jobs], lengths) / rate
    print(f"floor: {floor:.1f} s at {rate / 1e9:.0f} GFLOPS; float32 takes {race.first[0] / floor:.2f} times that")
    race.engine("vLLM", engine="vllm", dtype="float32")


def against_lm_eval(race, _):
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    race.engine("float32", engine="transformers", device="cpu")
    peer = HFLM(race.model, dtype="float32", device="cpu", add_bos_token=False, batch_size=8)
    instances = []
    for at, job in enumerate(race.jobs):
        options = {"until": [], "max_gen_toks": job.cap, "do_sample": False}
        instances.append(Instance("generate_until", {}, (peer.tokenizer.decode(job.ids), options), at))
    peer.generate_until(instances[:1], disable_tqdm=True)
    race.time("lm-eval, batch 8", lambda: peer.generate_until(instances, disable_tqdm=True))


def _complete(port, ids, cap):
    body = json.dumps({"prompt": ids, "n_predict": cap, "temperature": 0, "cache_prompt": True}).encode()
    with LOOPBACK.open(f"http://127.0.0.1:{port}/completion", body) as response:
        return json.load(response)["content"]


def _time_server(race, file, slots):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    # A step under 32 tokens keeps conda-forge's build off BLAS, which is slower than llama.cpp's own kernels.
    flags = (
        f"--host 127.0.0.1 --port {port} --offline -t {torch.get_num_threads()} -np {slots} -c {slots * 2048} -ub 28"
    )
    with subprocess.Popen(["llama-server", "-m", file, *flags.split()], stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(OSError):
                    _complete(port, race.jobs[0].ids[:4], 1)
                    break
                time.sleep(0.5)

            def answer():
                ordered = sorted(race.jobs, key=lambda job: job.ids)  # The best order for its prompt cache.
                with ThreadPoolExecutor(slots) as pool:
                    texts = pool.map(lambda job: _complete(port, job.ids, job.cap), ordered)
                    by_key = {job.request.key: text for job, text in zip(ordered, texts, strict=True)}
                return [by_key[request.key] for request in race.requests]

            race.time(f"llama-server, Q8_0, {slots} at once", answer)
        finally:
            server.terminate()


def against_llama_server(race, arguments):
    from gguf_files import convert

    race.engine("int8", quantize="int8", device="cpu")
    race.engine("float32", engine="transformers", device="cpu")
    with tempfile.TemporaryDirectory() as scratch:
        file = arguments.gguf or convert(race.model, Path(scratch, "model.gguf"))
        race.engine("llama.cpp in our tree, Q8_0", model=str(file), device="cpu")
        for slots in arguments.slots:
            _time_server(race, file, slots)


def main():
    peers = {"vllm": against_vllm, "lm-eval": against_lm_eval, "llama-server": against_llama_server}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("peer", choices=peers)
    parser.add_argument("--model", default=SMALL)
    parser.add_argument("--gguf", help="the model as Q8_0, unless it has Llama's architecture")
    parser.add_argument("--study", default="swap")
    parser.add_argument("--split", action="append", default=[])
    parser.add_argument("--limit", type=int, default=1)
    parser.add_argument("--max-tokens", type=int)
    parser.add_argument("--slots", type=int, nargs="+", default=[1, 4])
    arguments = parser.parse_args()
    peers[arguments.peer](Race(arguments), arguments)


if __name__ == "__main__":
    main()
