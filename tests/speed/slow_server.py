"""A loopback chat server that answers after a fixed delay, with as little work of its own as it can.

It prints its port, and then, when its input closes, the time from its first request to its last answer.
"""

import asyncio
import json
import re
import sys
import time

DELAY = 0.4
BODY = json.dumps({"model": "slow", "choices": [{"message": {"content": "x"}, "finish_reason": "stop"}]}).encode()
ANSWER = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%s" % (len(BODY), BODY)


async def main():
    moments = []

    async def serve(reader, writer):
        try:
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
                moments.append(time.perf_counter())
                await asyncio.sleep(DELAY)
                writer.write(ANSWER)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    server = await asyncio.start_server(serve, "127.0.0.1", 0, backlog=1024)
    print(server.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)
    print(len(moments), moments[-1] + DELAY - moments[0])


if __name__ == "__main__":
    asyncio.run(main())
