"""What to know before trusting an audit's figures."""

from collections.abc import Iterator, Sequence

from colldate_bench.audit.logs.reading import Reading
from colldate_bench.audit.measure.measuring import Measurement
from colldate_bench.audit.scan.scanner import Scan
from colldate_bench.engines.protocol import Reply
from colldate_bench.scoring.finding import MOST_CUT_OFF
from colldate_builder.errors import option
from colldate_builder.support.text import count_of

_PROBLEMS_NAMED = 3


def unclear_fields(scan: Scan, hidden_too: bool = False) -> str:
    unclear = [field for field in scan.fields if field.role == "unclear"]
    return ", ".join(field.name for field in unclear if hidden_too or field.in_prompt != "hidden")


def about_the_log(scan: Scan, reading: Reading) -> Iterator[str]:
    counts = {"record": reading.skipped, "unreadable date": reading.skipped_dates}
    if skipped := " and ".join(count_of(count, noun) for noun, count in counts.items() if count):
        named = "; ".join(f"line {problem.line}, {problem.reason}" for problem in reading.problems[:_PROBLEMS_NAMED])
        more = "; and more" if sum(counts.values()) > _PROBLEMS_NAMED else ""
        yield f"Skipped {skipped}, on which {option('strict', True)} would stop: {named}{more}."
    if reading.not_understood:
        parts = "; ".join(f"{name} ({count:,})" for name, count in reading.not_understood.items())
        hint = f" If a result holds documents, name the key of their text with {option('text_key')}."
        yield f"Not understood, and so not audited: {parts}.{hint if 'no documents' in parts else ''}"
    if reading.undated:
        yield (
            f"No question date in {count_of(reading.undated, 'record')}, so the day of the latest fetch stands in. "
            f"Give {option('question_date_key')} or {option('question_date')}."
        )
    if scan.without_question:
        yield f"No question in {count_of(scan.without_question, 'record')}, which can be scanned but not measured."
    if scan.doubtful_answers:
        yield (
            "The values under `answer` read as a model's replies, so they are taken for logged answers. "
            f"If they are gold answers, give {option('answer_key', 'answer')}."
        )


def about_the_measurement(measured: Measurement, scan: Scan) -> Iterator[str]:
    if measured.obstacles and not measured.on_a_stand_in:
        left_out = count_of(sum(measured.obstacles.values()), "record")
        yield f"Left out {left_out} that could not be asked as your pipeline would ask."
    if measured.finding != "affected" and (unclear := unclear_fields(scan, measured.asked_with == "target")):
        yield f"Not tested: {unclear}. Name any collection date among them with {option('collection_field')}."


def about_the_replies(replies: Sequence[Reply], left_out: int) -> Iterator[str]:
    if left_out:
        error = next((reply.error for reply in replies if reply.outcome == "failed"), None)
        yield f"Incomplete: {count_of(left_out, 'record')} had a failed request. Run the same command again. ({error})"
    cut_off = sum(reply.outcome == "cut_off" for reply in replies)
    if 100 * cut_off > MOST_CUT_OFF * len(replies):
        yield f"{cut_off / len(replies):.0%} of replies were cut off. Raise {option('max_tokens')}."
