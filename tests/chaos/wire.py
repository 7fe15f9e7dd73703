"""Just enough HTTP/1.1 for the campaign's two ends, which must leave the processor to the replicas."""

import orjson

BROKEN = (OSError, EOFError)


async def receive(reader):
    """The words of the first line, the headers and the body."""
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").rstrip().split("\r\n")
    headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    return first.split(" "), headers, await reader.readexactly(int(headers.get("content-length", 0)))


def message(first, body=b"", headers=None):
    content = body if isinstance(body, bytes) else orjson.dumps(body)
    fields = {"content-type": "application/json", "content-length": len(content)} | (headers or {})
    head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    return f"{first}\r\n{head}\r\n".encode() + content
