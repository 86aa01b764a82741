"""Any Python function as an engine."""

from collections.abc import Callable, Sequence

from colldate_bench.engines.protocol import Notes, Replies, Reply, Request


class FunctionEngine:
    """An exception from the function ends the run as it is; the replies before it are saved."""

    def __init__(self, function: Callable[[str], str]) -> None:
        self._function = function
        self.notes: Notes = {}

    def answer(self, requests: Sequence[Request]) -> Replies:
        for request in requests:
            text: object = self._function(request.prompt)
            if not isinstance(text, str):
                raise TypeError(f"The model function must return a str, not {type(text).__name__}.")
            yield Reply(request.key, text)
