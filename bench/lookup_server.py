"""A server that answers every lookup after the same delay, however many are waiting."""

import asyncio
import json
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

DELAY = 0.02  # seconds
FOUND = {"_index": "bench", "_id": "x", "found": True, "_source": {"name": "found"}}
HEAD = (
    b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nX-Elastic-Product: Elasticsearch\r\n"
    b"Content-Length: %d\r\n\r\n"
)


def reply_to(head: bytes, body: bytes) -> bytes:
    found = {"docs": [FOUND] * len(json.loads(body)["docs"])} if b"/_mget" in head else FOUND
    text = json.dumps(found).encode()
    return HEAD % len(text) + (b"" if head.startswith(b"HEAD") else text)


async def read_body(head: bytes, reader: asyncio.StreamReader) -> bytes:
    if b"chunked" in head:
        return await reader.readuntil(b"0\r\n\r\n")
    length = re.search(rb"(?i)content-length: *(\d+)", head)
    return await reader.readexactly(int(length[1]) if length else 0)


async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(asyncio.IncompleteReadError, ConnectionError):
        while head := await reader.readuntil(b"\r\n\r\n"):
            body = await read_body(head, reader)
            await asyncio.sleep(DELAY)
            writer.write(reply_to(head, body))
    writer.close()


@contextmanager
def lookup_server() -> Iterator[str]:
    """Gives its URL."""
    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1", 0))
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
