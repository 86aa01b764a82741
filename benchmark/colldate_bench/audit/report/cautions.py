"""What to know before trusting an audit's figures."""

from collections.abc import Iterator, Sequence

from colldate_bench.audit.logs.reading import Reading
from colldate_bench.audit.scan.scanner import Scan
from colldate_bench.engines.protocol import Reply

_PROBLEMS_NAMED = 3
_MOST_CUT_OFF = 0.05


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def unclear_fields(scan: Scan) -> str:
    return ", ".join(field.name for field in scan.fields if field.role == "unclear" and field.in_prompt != "hidden")


def about_the_log(scan: Scan, reading: Reading) -> Iterator[str]:
    counts = {"record": reading.skipped, "unreadable date": reading.skipped_dates}
    if skipped := " and ".join(counted(count, noun) for noun, count in counts.items() if count):
        named = "; ".join(f"line {problem.line}, {problem.reason}" for problem in reading.problems[:_PROBLEMS_NAMED])
        more = "; and more" if sum(counts.values()) > _PROBLEMS_NAMED else ""
        yield f"Skipped {skipped}, on which --strict would stop: {named}{more}."
    if reading.undated:
        yield (
            f"No question date in {counted(reading.undated, 'record')}, so the day of the latest fetch stands in. "
            "Give --question-date-key or --question-date."
        )
    if scan.without_question:
        yield f"No question in {counted(scan.without_question, 'record')}, which can be scanned but not measured."
    if scan.doubtful_answers:
        yield (
            "The values under `answer` read as a model's replies, so they are not taken for gold answers. "
            "If they are gold, give --answer-key answer."
        )


def about_the_replies(replies: Sequence[Reply], left_out: int) -> Iterator[str]:
    if left_out:
        error = next((reply.error for reply in replies if reply.outcome == "failed"), None)
        yield f"Incomplete: {left_out:,} whole records are left out. Run the same command again. ({error})"
    cut_off = sum(reply.outcome == "cut_off" for reply in replies)
    if cut_off > _MOST_CUT_OFF * len(replies):
        yield f"{cut_off / len(replies):.0%} of replies were cut off; raise --max-tokens if your prompt asks for more."
