"""A provider that costs almost nothing: POST /records keeps a body, and GET /records/ID gives it back.

Under /slow it answers after 200 ms, and under /hang never. Under /shaky it does as it was last told by GET /become/X:
its records are `working`, its reads are `down`, or its records are `done`.
"""

import asyncio
import sys
import time
from collections import Counter

import httptools
import orjson
import uvloop

SLOW_SECONDS = 0.2
RECORDS: dict[bytes, bytes] = {}
SHAKY_READS: Counter[str] = Counter()
"""By the second in which they arrived."""


class Stub(asyncio.Protocol):
    shaky = b"working"

    def connection_made(self, transport):
        self.transport, self.parser, self.url, self.body = transport, httptools.HttpRequestParser(self), b"", b""

    def data_received(self, data):
        self.parser.feed_data(data)

    def on_url(self, url):
        self.url += url

    def on_body(self, body):
        self.body += body

    def on_message_complete(self):
        url, body, self.url, self.body = self.url, self.body, b"", b""
        if url.startswith(b"/hang"):
            return
        status, answer = self.answer(url, body)
        reply = b"HTTP/1.1 %s\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n%s"
        reply %= status, len(answer), answer
        if url.startswith(b"/slow"):
            asyncio.get_running_loop().call_later(SLOW_SECONDS, self.transport.write, reply)
        else:
            self.transport.write(reply)

    def answer(self, url, body):
        last = url.rpartition(b"/")[2]
        if body:
            name = f"R{len(RECORDS)}"
            RECORDS[name.encode()] = orjson.dumps(orjson.loads(body) | {"id": name, "status": "done"})
            return b"200 OK", RECORDS[name.encode()]
        if url == b"/count":
            return b"200 OK", b"%d" % len(RECORDS)
        if url.startswith(b"/become/"):
            Stub.shaky, reads = last, orjson.dumps(SHAKY_READS)
            SHAKY_READS.clear()
            return b"200 OK", reads
        if not url.startswith(b"/shaky"):
            return b"200 OK", RECORDS[last]
        SHAKY_READS[str(int(time.time()))] += 1
        if Stub.shaky == b"down":
            return b"503 Service Unavailable", b"{}"
        return b"200 OK", RECORDS[last].replace(b'"done"', b'"%s"' % Stub.shaky)


async def serve(port):
    server = await asyncio.get_running_loop().create_server(Stub, "127.0.0.1", port, backlog=4096)
    await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(serve(int(sys.argv[1])))
