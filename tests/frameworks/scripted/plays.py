"""Runs an example's functions with a scripted model, which calls `book` twice and then gives its draft."""

import asyncio
import json
import sys

from readback_client import AsyncReadback, Unreachable

QUESTION = "So is my repair booked?"
CALL_IDS = ["call_0", "call_1"]


def tokens_of(draft):
    return [draft[at : at + 3] for at in range(0, len(draft), 3)]


def perform(play):
    """`play(chat, entry, arguments, draft)` gives the pieces that were said, and the results that the model saw."""

    async def outcome(gateway, id, wait, entry, input, draft):
        try:
            return await play(gateway.conversation(id, wait=wait), entry, input, draft)
        except Unreachable:
            return [], []

    async def main():
        async with AsyncReadback() as gateway:
            return [await outcome(gateway, **one) for one in json.loads(sys.argv[1])]

    print(json.dumps(asyncio.run(main())))


async def pieces(example, entry, chat, model):
    answer = getattr(example, entry)(chat, model, QUESTION)
    return [piece async for piece in answer] if entry == "answer_in_sentences" else [await answer]
