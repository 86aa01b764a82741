"""Logs a real LlamaIndex pipeline around a local model, audits it, applies the advice and audits it again.

    pip install '.[local]' llama-index-core llama-index-retrievers-bm25
    python examples/rag-llamaindex.py runs/llamaindex

The pipeline searches the pages of rag-log.jsonl. It hides the fetch time from the model, but a recency
reranker picks one of two pages by it. No replay of a prompt could show that, so the whole pipeline is the target.
"""

import json
import sys
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import Any

from llama_index.core import Settings, get_response_synthesizer
from llama_index.core.llms import CompletionResponse, CustomLLM, LLMMetadata
from llama_index.core.postprocessor import TimeWeightedPostprocessor
from llama_index.core.schema import NodeWithScore, TextNode
from llama_index.retrievers.bm25 import BM25Retriever
from transformers import pipeline

import colldate_bench

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
QUESTIONS = 32
SYSTEM = {"role": "system", "content": "Answer in a few words."}
LINES = Path(__file__).with_name("rag-log.jsonl").read_text(encoding="utf-8").splitlines()
RECORDS = [json.loads(line) for line in LINES]

generator = pipeline("text-generation", MODEL, dtype="bfloat16")
Settings.tokenizer = generator.tokenizer.encode


@cache
def generate(prompt: str) -> str:
    chat = generator([SYSTEM, {"role": "user", "content": prompt}], max_new_tokens=20, do_sample=False)
    return chat[0]["generated_text"][-1]["content"]


class LocalModel(CustomLLM):
    @property
    def metadata(self) -> LLMMetadata:
        return LLMMetadata(model_name=MODEL)

    def complete(self, prompt: str, formatted: bool = False, **_: Any) -> CompletionResponse:
        return CompletionResponse(text=generate(prompt))

    def stream_complete(self, prompt: str, formatted: bool = False, **_: Any) -> Any:
        yield self.complete(prompt)


def seconds(day: str) -> float:
    return datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp()


def node_of(page: dict[str, str]) -> TextNode:
    metadata = {key: value for key, value in page.items() if key != "text"} | {
        "fetched_at": seconds(page["fetched_at"])
    }
    return TextNode(
        id_=f"{page['url']}@{page.get('last_modified', page['fetched_at'])}",
        text=page["text"],
        metadata=metadata,
        excluded_llm_metadata_keys=list(metadata),
        excluded_embed_metadata_keys=list(metadata),
    )


def write_log(path: Path) -> None:
    nodes = [node_of(page) for record in RECORDS for page in record["documents"]]
    retriever = BM25Retriever.from_defaults(nodes=nodes, similarity_top_k=2)
    with path.open("w", encoding="utf-8") as log:
        for record in RECORDS[-QUESTIONS:]:
            hits = [hit.to_dict() for hit in retriever.retrieve(record["question"])]
            entry = {"query": record["question"], "timestamp": record["question_date"], "source_nodes": hits}
            log.write(json.dumps(entry) + "\n")


async def answer(question: str, documents: list[Any], question_date: str, fix: str) -> str:
    """Everything after retrieval. `fix` is the code that the audit printed."""
    names = {"nodes": [NodeWithScore(node=TextNode.from_dict(hit["node"]), score=hit["score"]) for hit in documents]}
    exec(fix, names)  # You would paste it here.
    settings = {"time_decay": 0.01, "time_access_refresh": False, "now": seconds(question_date)}
    nodes = TimeWeightedPostprocessor(last_accessed_key="fetched_at", **settings).postprocess_nodes(names["nodes"])
    return str(await get_response_synthesizer(LocalModel()).asynthesize(question, nodes))


def main(out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    log = out / "log.jsonl"
    write_log(log)
    fix = ""
    for name in ("before", "after"):
        findings = colldate_bench.audit_log(log, target=partial(answer, fix=fix), out=out / name, name=name)
        print(f"{name}, {findings.requests} requests: {findings.verdict}", findings.advice, *findings.changes, sep="\n")
        fix = "\n".join(findings.changes)
        if not fix:
            break


if __name__ == "__main__":
    main(Path(sys.argv[1]))
