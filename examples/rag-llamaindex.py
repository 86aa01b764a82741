"""Logs a real LlamaIndex pipeline around a local model, audits it, applies the advice and audits it again.

    pip install '.[local]' llama-index-core llama-index-retrievers-bm25
    python examples/rag-llamaindex.py runs/llamaindex [--rerank]

The pipeline searches the pages of rag-log.jsonl. Plain, it shows the model two pages with their metadata. With
--rerank it hides the fetch time from the model, but a recency reranker picks one of the two pages by it.
"""

import argparse
import json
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

generator = pipeline("text-generation", MODEL, dtype="float32")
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


def node_of(page: dict[str, str], rerank: bool) -> TextNode:
    metadata = {key: value for key, value in page.items() if key != "text"}
    hidden = ["url"]
    if rerank:
        metadata["fetched_at"] = seconds(page["fetched_at"])
        hidden.append("fetched_at")
    return TextNode(
        id_=f"{page['url']}@{page.get('last_modified', page['fetched_at'])}",
        text=page["text"],
        metadata=metadata,
        excluded_llm_metadata_keys=hidden,
        excluded_embed_metadata_keys=list(metadata),
    )


def write_log(path: Path, rerank: bool) -> None:
    nodes = [node_of(page, rerank) for record in RECORDS for page in record["documents"]]
    retriever = BM25Retriever.from_defaults(nodes=nodes, similarity_top_k=2)
    with path.open("w", encoding="utf-8") as log:
        for record in RECORDS[-QUESTIONS:]:
            hits = [hit.to_dict() for hit in retriever.retrieve(record["question"])]
            entry = {"query": record["question"], "timestamp": record["question_date"], "source_nodes": hits}
            log.write(json.dumps(entry) + "\n")


def answer(question: str, documents: list[Any], rerank: bool, fix: str = "") -> str:
    """Everything after retrieval. `fix` is the code that the audit printed."""
    asked = next(record["question_date"] for record in RECORDS if question.startswith(record["question"]))
    nodes = [NodeWithScore(node=TextNode.from_dict(hit["node"]), score=hit["score"]) for hit in documents]
    names = {"nodes": nodes, "question": question, "question_date": seconds(asked) if rerank else asked}
    exec(fix, names)  # You would paste it here.
    if rerank:
        settings = {"time_decay": 0.01, "time_access_refresh": False, "now": seconds(asked)}
        nodes = TimeWeightedPostprocessor(last_accessed_key="fetched_at", **settings).postprocess_nodes(nodes)
    query = f"Today is {asked}. {names['question']}"
    return str(get_response_synthesizer(LocalModel()).synthesize(query, nodes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--rerank", action="store_true")
    arguments = parser.parse_args()
    log = arguments.out / "log.jsonl"
    arguments.out.mkdir(parents=True, exist_ok=True)
    write_log(log, arguments.rerank)
    fix = ""
    for name in ("before", "after"):
        audited = partial(answer, rerank=arguments.rerank, fix=fix)
        findings = colldate_bench.audit_log(log, audited, lean=True, out=arguments.out / name, name=name)
        print(f"{name}, {findings.requests} requests: {findings.verdict}", findings.advice, *findings.changes, sep="\n")
        fix = "\n".join(findings.changes)
        if not fix:
            break


if __name__ == "__main__":
    main()
