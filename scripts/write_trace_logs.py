"""Rewrites tests/data/traces with the tracers' and evaluators' own packages, from two records of the example log.

Every exporter writes to memory or to a server on this machine, and telemetry is off. The model is a stand-in that
gives the logged answer. Run it in an environment of its own, for all makers or those that you name:

    pip install langchain-core langsmith langfuse mlflow-tracing openinference-instrumentation-langchain
    pip install ragas deepeval 'langchain-community<0.4.2' 'setuptools<80'
    python scripts/write_trace_logs.py [langsmith langfuse mlflow openinference opentelemetry ragas deepeval]
"""

import json
import os
import shutil
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
OUT = ROOT / "tests/data/traces"
LINES = (ROOT / "examples/rag-log.jsonl").read_text(encoding="utf-8").splitlines()
RECORDS = {record["question"]: record for record in map(json.loads, LINES[2:4])}
QUIET = {
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_ASYNC_TRACE_LOGGING": "false",
    "RAGAS_DO_NOT_TRACK": "true",
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "DO_NOT_TRACK": "true",
    "HF_HUB_OFFLINE": "1",
}


class Sink(BaseHTTPRequestHandler):
    """Stands in for a tracer's server, and accepts anything."""

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("content-length", 0)))
        self.send_response(200)
        self.send_header("content-length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

    do_GET = do_PUT = do_POST

    def log_message(self, *_: object) -> None:
        pass


def sink_url() -> str:
    server = HTTPServer(("127.0.0.1", 0), Sink)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def write(name: str, lines: list[str]) -> None:
    (OUT / name).write_text("".join(line + "\n" for line in lines), encoding="utf-8")


def passage(page: dict[str, str]) -> str:
    header = f"Source: {page['url']}\nLast modified: {page['last_modified']}\nFetched: {page['fetched_at']}"
    return f"{header}\n{page['text']}"


def retrieve(question: str) -> list[Any]:
    from langchain_core.documents import Document

    pages = [dict(page) for page in RECORDS[question]["documents"]]
    return [Document(page.pop("text"), metadata=page) for page in pages]


def prompt_for(question: str, documents: list[Any]) -> str:
    passages = [passage(document.metadata | {"text": document.page_content}) for document in documents]
    return "\n\n".join([*passages, f"Question: {question}"])


def chain() -> Any:
    from langchain_core.language_models import FakeListChatModel
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.runnables import RunnableLambda

    class Wiki(BaseRetriever):
        def _get_relevant_documents(self, query: str, **_: Any) -> list[Any]:
            return retrieve(query)

    model = FakeListChatModel(responses=[record["answer"] for record in RECORDS.values()])

    def answer(question: str) -> Any:
        return model.invoke(prompt_for(question, Wiki().invoke(question))).content

    return RunnableLambda(answer)


def tracer_provider() -> tuple[Any, Any]:
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, memory = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(memory))
    return provider, memory


def write_spans(maker: str, spans: Any) -> None:
    """As the console exporter prints them, and as a collector's file exporter does."""
    from google.protobuf.json_format import MessageToJson
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans

    write(f"{maker}-console.json", [span.to_json(indent=1) for span in spans])
    write(f"{maker}-otlp.jsonl", [MessageToJson(encode_spans(spans), indent=None)])


def langsmith() -> None:
    from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
    from langsmith.schemas import Run

    os.environ["LANGSMITH_ENDPOINT"] = sink_url()
    collector, pipeline = RunCollectorCallbackHandler(), chain()
    for question in RECORDS:
        pipeline.invoke(question, {"callbacks": [collector]})

    def exported(run: Any, children: list[Any] | None = None) -> Any:
        fields = {"id", "trace_id", "parent_run_id", "name", "run_type", "start_time", "inputs", "outputs"}
        return Run(**{name: getattr(run, name) for name in fields}, child_runs=children)

    flat = [exported(run) for root in collector.traced_runs for run in (root, *root.child_runs)]
    nested = [exported(root, [exported(run) for run in root.child_runs]) for root in collector.traced_runs]
    write("langsmith-runs.jsonl", [run.model_dump_json(exclude_none=True) for run in flat])
    write("langsmith-nested.jsonl", [run.model_dump_json(exclude_none=True) for run in nested])


def langfuse() -> None:
    from langfuse import Langfuse
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    memory = InMemorySpanExporter()
    client = Langfuse(public_key="none", secret_key="none", base_url=sink_url(), span_exporter=memory)
    observe = client.start_as_current_observation
    for question, record in RECORDS.items():
        with observe(name="answer", input=question, output=record["answer"]):
            documents = retrieve(question)
            with observe(name="search", as_type="retriever", input=question, output=documents):
                messages = [{"role": "user", "content": prompt_for(question, documents)}]
            with observe(name="write", as_type="generation", input=messages, output=record["answer"]):
                pass
    client.flush()
    write_spans("langfuse", memory.get_finished_spans())


def mlflow() -> None:
    os.environ["MLFLOW_TRACKING_URI"] = sink_url()
    import mlflow
    from mlflow.entities import Document
    from mlflow.entities.trace_location import MlflowExperimentLocation
    from mlflow.tracing.trace_manager import InMemoryTraceManager

    mlflow.tracing.set_destination(MlflowExperimentLocation("0"))
    traces = []
    for question, record in RECORDS.items():
        with mlflow.start_span("answer", "CHAIN") as root:
            root.set_inputs({"question": question})
            documents = retrieve(question)
            with mlflow.start_span("search", "RETRIEVER") as span:
                span.set_inputs({"query": question})
                span.set_outputs([Document.from_langchain_document(document) for document in documents])
            with mlflow.start_span("write", "CHAT_MODEL") as span:
                span.set_inputs({"messages": [{"role": "user", "content": prompt_for(question, documents)}]})
                span.set_outputs(record["answer"])
            with InMemoryTraceManager.get_instance().get_trace(root.trace_id) as held:
                trace = held.to_mlflow_trace()
        trace.info.trace_metadata.clear()  # It names the user and the machine.
        trace.info.tags.clear()
        traces.append(trace.to_json())
    write("mlflow-traces.jsonl", traces)


def openinference() -> None:
    from openinference.instrumentation.langchain import LangChainInstrumentor

    provider, memory = tracer_provider()
    LangChainInstrumentor().instrument(tracer_provider=provider)
    pipeline = chain()
    for question in RECORDS:
        pipeline.invoke(question)
    LangChainInstrumentor().uninstrument()
    write_spans("openinference", memory.get_finished_spans())


def opentelemetry() -> None:
    provider, memory = tracer_provider()
    for question, record in RECORDS.items():
        with provider.get_tracer("wiki").start_as_current_span("retrieval wiki") as span:
            span.set_attribute("gen_ai.retrieval.query.text", question)
            span.set_attribute("gen_ai.retrieval.documents", json.dumps(record["documents"]))
    write_spans("opentelemetry", memory.get_finished_spans())


def ragas() -> None:
    from ragas.dataset_schema import EvaluationDataset, SingleTurnSample

    samples = [
        SingleTurnSample(
            user_input=question,
            retrieved_contexts=[passage(page) for page in record["documents"]],
            response=record["answer"],
            reference=record["answer"],
        )
        for question, record in RECORDS.items()
    ]
    dataset = EvaluationDataset(samples)
    dataset.to_jsonl(OUT / "ragas-set.jsonl")
    dataset.to_csv(OUT / "ragas-set.csv")
    dataset.to_pandas().to_parquet(OUT / "ragas-set.parquet")
    dataset.to_hf_dataset().to_csv(OUT / "ragas-datasets.csv")


def deepeval() -> None:
    from deepeval.dataset import EvaluationDataset, Golden

    goldens = [
        Golden(
            input=question,
            retrieval_context=[passage(page) for page in record["documents"]],
            actual_output=record["answer"],
            expected_output=record["answer"],
        )
        for question, record in RECORDS.items()
    ]
    for kind in ("json", "jsonl", "csv"):
        saved = EvaluationDataset(goldens).save_as(kind, ".", "set")
        shutil.copy(saved, OUT / f"deepeval-set.{kind}")


def main() -> None:
    os.environ.update(QUIET)
    OUT.mkdir(exist_ok=True)
    makers = (langsmith, langfuse, mlflow, openinference, opentelemetry, ragas, deepeval)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)  # Some of these packages write settings into the working folder.
        for maker in makers:
            if maker.__name__ in sys.argv[1:] or not sys.argv[1:]:
                maker()


if __name__ == "__main__":
    main()
