#!/usr/bin/env python3
"""Serves the files below a folder as one S3 bucket, answering each request after 20 ms.

Prints its port. It checks no signature, and serves whole objects only.
"""

import asyncio
import bisect
import hashlib
import sys
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

DELAY = 0.02  # seconds
HEAD = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n"


class Bucket:
    def __init__(self, root: Path) -> None:
        files = (path for path in root.rglob("*") if path.is_file())
        self.objects = {str(path.relative_to(root)): path.read_bytes() for path in files}
        self.keys = sorted(self.objects)
        self.items = {
            key: f"<Contents><Key>{key}</Key><LastModified>2024-01-02T03:04:05.000Z</LastModified>"
            f'<ETag>"{hashlib.md5(content).hexdigest()}"</ETag><Size>{len(content)}</Size></Contents>'
            for key, content in self.objects.items()
        }

    def listing(self, query: dict[str, str]) -> bytes:
        prefix = query.get("prefix", "")
        at = bisect.bisect_left(self.keys, query.get("continuation-token", prefix))
        end = bisect.bisect_left(self.keys, prefix + "\x7f")
        page: list[str] = []
        while at < end and len(page) < int(query.get("max-keys", 1000)):
            name, slash, _ = self.keys[at][len(prefix) :].partition("/")
            if slash and "delimiter" in query:
                page.append(f"<CommonPrefixes><Prefix>{prefix}{name}/</Prefix></CommonPrefixes>")
                at = bisect.bisect_left(self.keys, f"{prefix}{name}/\x7f")
            else:
                page.append(self.items[self.keys[at]])
                at += 1
        page.append(f"<IsTruncated>{str(at < end).lower()}</IsTruncated>")
        if at < end:
            page.append(f"<NextContinuationToken>{self.keys[at]}</NextContinuationToken>")
        return f"<ListBucketResult>{''.join(page)}</ListBucketResult>".encode()

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                url = urlsplit(head.split(b" ", 2)[1].decode())
                key = unquote(url.path[1:].partition("/")[2])
                body = self.objects[key] if key else self.listing(dict(parse_qsl(url.query)))
                await asyncio.sleep(DELAY)
                writer.write(HEAD % len(body) + body)
        writer.close()


async def main() -> None:
    server = await asyncio.start_server(Bucket(Path(sys.argv[1])).serve, "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(main())
