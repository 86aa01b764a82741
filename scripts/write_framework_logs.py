"""Rewrites tests/data/frameworks with the real frameworks, from the first records of the example log.

Run it in an environment of its own: pip install llama-index-core langchain-core haystack-ai
"""

import json
import os
import tempfile
from pathlib import Path
from typing import Any

os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "False"

from haystack import Document as HaystackDocument
from haystack.document_stores.in_memory import InMemoryDocumentStore
from langchain_core.documents import Document as LangChainDocument
from langchain_core.load import dumpd, dumps
from llama_index.core.schema import Document, NodeWithScore, TextNode
from llama_index.core.storage.docstore import SimpleDocumentStore
from llama_index.core.vector_stores.utils import node_to_metadata_dict

ROOT = Path(__file__).resolve().parents[1]


def shapes(logged: list[dict[str, str]]) -> dict[str, Any]:
    pairs = [(document.pop("text"), document) for document in logged]
    nodes = [TextNode(id_=f"n{at}", text=text, metadata=meta) for at, (text, meta) in enumerate(pairs)]
    hidden = [node.model_copy(update={"excluded_llm_metadata_keys": ["fetched_at"]}) for node in nodes]
    chain = [LangChainDocument(text, metadata=meta) for text, meta in pairs]
    stack = [HaystackDocument(content=text, meta=meta) for text, meta in pairs]
    docstore, store = SimpleDocumentStore(), InMemoryDocumentStore(index="example-" + stack[0].id[:8])
    docstore.add_documents(nodes)
    store.write_documents(stack)
    with tempfile.TemporaryDirectory() as folder:
        store.save_to_disk(f"{folder}/store.json")
        saved = json.loads(Path(folder, "store.json").read_text())
    return {
        "llamaindex-node": [node.to_dict() for node in nodes],
        "llamaindex-document": [Document(id_=n.id_, text=n.text, metadata=n.metadata).to_dict() for n in nodes],
        "llamaindex-scored": [NodeWithScore(node=node, score=0.5).to_dict() for node in nodes],
        "llamaindex-docstore": docstore.to_dict(),
        "llamaindex-payload": [node_to_metadata_dict(node) for node in nodes],
        "llamaindex-excluded": [node.to_dict() for node in hidden],
        "langchain-model": [document.model_dump() for document in chain],
        "langchain-constructor": [dumpd(document) for document in chain],
        "langchain-string": dumps(chain),
        "haystack-flat": [document.to_dict() for document in stack],
        "haystack-nested": [document.to_dict(flatten=False) for document in stack],
        "haystack-store": saved,
    }


def main() -> None:
    logs: dict[str, str] = {}
    for line in (ROOT / "examples/rag-log.jsonl").read_text(encoding="utf-8").splitlines()[2:4]:
        record = json.loads(line)
        for name, documents in shapes(record["documents"]).items():
            logs[name] = logs.get(name, "") + json.dumps(record | {"documents": documents}) + "\n"
    for name, log in logs.items():
        (ROOT / f"tests/data/frameworks/{name}.jsonl").write_text(log)


if __name__ == "__main__":
    main()
