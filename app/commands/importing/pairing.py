"""Finds the read that shows what a write did."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from app.commands.importing.inputs import Inputs, path_of, unwrapped
from app.commands.importing.names import first_named, hole, member, singular, snake
from app.commands.importing.operations import Operation
from app.commands.importing.schemas import Json, Schema

# Beside any of the others, `name` is only for display.
_NAMING = ("slug", "login", "username", "key", "name")


class Reads:
    """A spec's GET operations."""

    def __init__(self, operations: Sequence[Operation]) -> None:
        self.by_shape = {one.shape: one for one in operations if one.method == "GET" and not one.obstacle}
        self.by_record: defaultdict[str | None, list[Operation]] = defaultdict(list)
        for one in self.by_shape.values():
            if one.shape.endswith("/{}"):
                self.by_record[unwrapped(one.reply, one.noun)[1].name].append(one)


@dataclass(frozen=True)
class Pair:
    read: Operation
    request: Json
    why: str
    reference: str | None = None
    """Where the write's reference comes from, if the read needs one."""
    key: str | None = None
    """The record's field that holds the reference, if the write makes a new record."""
    is_removal: bool = False


def key_field(read: Operation, record: Schema) -> str | None:
    """The record's field that the path's last parameter stands for."""
    parameter = read.parameters_in("path")[read.holes[-1]]
    name, kinds = snake(parameter.name), parameter.schema.types
    wanted = [name, name.rpartition("_")[2]]
    if wanted[-1] in ("index", "number"):
        wanted += ["number", "iid"]
    elif wanted[-1] not in ("id", *_NAMING) and singular(read.noun).endswith(name):
        # As in /branches/{branch}. With an id that is text, as in /customers/{customer}, it is the id.
        has_text_id = "id" in record.members and record.properties["id"].is_a("string")
        is_named = "string" in kinds and not (has_text_id and "object" in record.members)
        wanted += [*_NAMING, "id"] if is_named else ["id"]
    usable = [key for key, one in record.properties.items() if one.types and one.types <= {"string", "integer"}]
    return first_named(wanted, usable)


def request_for(read: Operation, values: list[str], inputs: Inputs) -> Json | None:
    """None if the read requires something that the write does not have."""
    request: Json = {"path": path_of(read, values)}
    for place, key in (("query", "query"), ("header", "headers")):
        for name, parameter in read.parameters_in(place).items():
            if value := inputs.parameters.get((place, name)):
                request.setdefault(key, {})[name] = hole(value)
            elif parameter.required and name.lower() not in ("authorization", "accept", "content-type"):
                return None
    return request


def pairs_for(write: Operation, inputs: Inputs, reads: Reads) -> Iterator[Pair]:
    """The likeliest first."""
    same = reads.by_shape.get(write.shape)
    request = same and request_for(same, inputs.in_path(), inputs)
    if write.method == "DELETE":
        # With a body or a query it may remove only a part, or from somewhere that the read does not look.
        if same and request and write.shape.endswith("/{}") and not (write.body or write.parameters_in("query")):
            why = f"{same} answers 404 once the record is gone. A provider that only marks it needs `expect` instead."
            yield Pair(same, request, why, is_removal=True)
        return
    if write.method == "POST":
        yield from _of_new_record(write, inputs, reads)
    # A POST to a collection adds to it, so what the collection's own address shows is not the write's record.
    is_collection = write.method == "POST" and f"{write.shape}/{{}}" in reads.by_shape
    if same and request and not is_collection:
        yield _renaming(same, inputs) or Pair(same, request, f"{same} shows what was written to the same address.")


def _renaming(read: Operation, inputs: Inputs) -> Pair | None:
    """A write that can change the name in its own path. Only its reply shows that the new address is this record's."""
    key = key_field(read, unwrapped(read.reply, read.noun)[1]) if read.shape.endswith("/{}") else None
    name = key and snake(key) != "id" and first_named((f"new_{snake(key)}", snake(key)), inputs.fields)
    *outer, old = inputs.in_path() or [""]
    if not name or not (request := request_for(read, [*outer, "reference"], inputs)):
        return None
    why = f"{read} shows the record, and `{inputs.fields[name].input}` gives it a new address."
    return Pair(read, request, why, f"input.?{inputs.fields[name].input}.orValue({old})")


def _of_new_record(write: Operation, inputs: Inputs, reads: Reads) -> Iterator[Pair]:
    steps, reply = unwrapped(write.reply, write.noun)
    given = dict(zip(write.holes, inputs.in_path(), strict=True))
    candidates = [(below, inputs.in_path())] if (below := reads.by_shape.get(f"{write.shape}/{{}}")) else []
    # Such as a comment, which is made under its issue and read without it.
    for read in sorted(reads.by_record[reply.name] if reply.name else [], key=lambda one: -len(one.holes)):
        is_top_level = read.shape.count("/") == 2
        is_near = read.noun == write.noun and read.shape.split("/")[:3] == write.shape.split("/")[:3]
        is_made_here = singular(read.noun).startswith(singular(write.noun)) and not write.shape.endswith("}")
        if (is_top_level or is_near) and is_made_here and set(read.holes[:-1]) <= set(given):
            candidates.append((read, [given[name] for name in read.holes[:-1]]))
    for read, outer in candidates:
        if (key := key_field(read, reply)) and (request := request_for(read, [*outer, "reference"], inputs)):
            why = f"{read} shows the record that this write makes."
            yield Pair(read, request, why, member("reply.body", *steps, key), key)
