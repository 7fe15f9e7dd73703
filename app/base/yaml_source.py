"""Reads YAML into plain values, remembering each value's line and refusing what could be read in two ways."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import yaml

from app.base.values import MAX_DEPTH, storable

MAX_CONFIG_BYTES = 4 * 1024 * 1024
MAX_VALUES = 200_000

Place = tuple[str | int, ...]

_TAG = "tag:yaml.org,2002:"
# YAML 1.2's plain types. Under 1.1, `no` is false, `010` is eight and `12:30` is 750.
_PLAIN: dict[str, tuple[str, Callable[[str], Any]]] = {
    "null": (r"~|null|Null|NULL|", lambda _: None),
    "bool": (r"true|True|TRUE|false|False|FALSE", lambda text: text.lower() == "true"),
    "int": (r"-?(0|[1-9][0-9]{0,17})", int),
    "float": (r"-?(0|[1-9][0-9]*)\.[0-9]+([eE][-+]?[0-9]+)?", float),
    "merge": (r"<<", str),
}

_SLIPS = (
    (r" *\t", "the line is indented with a tab; use spaces"),
    (r"```", "take out the ``` of the Markdown code block"),
    (r"[ -]*([\w.-]+:)?\u00a0", "the line has a no-break space, as text copied from a web page does; type a plain one"),
)


class SourceError(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line, self.cause = line, cause


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        None: [(_TAG + name, re.compile(rf"(?:{pattern})\Z")) for name, (pattern, _) in _PLAIN.items()]
    }


@dataclass
class Source:
    value: Any = None
    lines: dict[Place, int] = field(default_factory=dict)

    def line_of(self, place: Place) -> int:
        """The line of the value, or of the nearest one around it that the file holds."""
        return next((self.lines[place[:end]] for end in range(len(place), 0, -1) if place[:end] in self.lines), 1)

    def build(self, node: yaml.Node, at: Place) -> Any:
        line = node.start_mark.line + 1
        self.lines.setdefault(at, line)
        if len(at) > MAX_DEPTH:
            raise SourceError(line, f"nesting is deeper than {MAX_DEPTH} levels, or an alias holds itself")
        if len(self.lines) > MAX_VALUES:
            raise SourceError(line, f"the file holds more than {MAX_VALUES} values, aliases included")
        kind = node.tag.removeprefix(_TAG)
        if isinstance(node, yaml.MappingNode) and kind == "map":
            members = self._members(node, 0)
            self.lines |= {(*at, name): key.start_mark.line + 1 for name, (key, _) in members.items()}
            return {name: self.build(item, (*at, name)) for name, (_, item) in members.items()}
        if isinstance(node, yaml.SequenceNode) and kind == "seq":
            return [self.build(item, (*at, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode) and kind == "str":
            return _text(node)
        if isinstance(node, yaml.ScalarNode) and kind in _PLAIN and re.fullmatch(_PLAIN[kind][0], node.value):
            value = _PLAIN[kind][1](node.value)
            if isinstance(value, float) and not math.isfinite(value):
                raise SourceError(line, "the number is too large")
            return value
        raise SourceError(line, "this YAML tag is not supported here; quote a value that starts with `!`")

    def _members(self, node: yaml.MappingNode, depth: int) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, item in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise SourceError(line, "a key must be text; quote a value that starts with `{{`")
            if _text(key) in own:
                first = own[key.value][0].start_mark.line + 1
                # A key that has no value, or is no plain name, may be a secret that a slip has made a key.
                is_a_name = item.value != "" and re.fullmatch(r"[\w.@-]{1,64}", key.value)
                named = f" {key.value!r}" if is_a_name else ""
                raise SourceError(line, f"duplicate key{named}, first given on line {first}")
            own[key.value] = key, item
        if "<<" not in own:
            return own
        key, item = own.pop("<<")
        parents: list[Any] = item.value if isinstance(item, yaml.SequenceNode) else [item]
        if depth >= 4 or len(parents) > 8 or not all(isinstance(parent, yaml.MappingNode) for parent in parents):
            raise SourceError(key.start_mark.line + 1, "`<<` takes up to 8 mappings, merged up to 4 deep")
        for parent in parents:
            own = self._members(parent, depth + 1) | own
        return own


def _text(node: yaml.ScalarNode) -> str:
    if not storable(node.value):
        raise SourceError(node.start_mark.line + 1, "text cannot hold a NUL character or a lone surrogate")
    return str(node.value)


def _slip_near(text: str, line: int) -> tuple[int, str] | None:
    """What pasting left on this line or the one before it, where the parser often only notices a line later."""
    lines = text.splitlines()
    for number in (line, line - 1):
        for pattern, cause in _SLIPS if 0 < number <= len(lines) else ():
            if re.match(pattern, lines[number - 1]):
                return number, cause
    return None


def parse(data: bytes) -> Source:
    if len(data) > MAX_CONFIG_BYTES:
        raise SourceError(1, "the file is larger than 4 MiB")
    try:
        text = data.decode("utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise SourceError(data.count(b"\n", 0, error.start) + 1, "the file is not UTF-8") from None
    try:
        node = yaml.compose(text, Loader=_Loader)
    except yaml.MarkedYAMLError as error:
        # The library's own message quotes the line, which may hold a secret.
        mark = error.problem_mark or error.context_mark
        cause = ", ".join(filter(None, (error.context, error.problem)))
        # It also quotes the names of aliases, anchors and tags, and an unquoted secret can start like one.
        cause = re.sub(r"""(alias|anchor|handle) ['"].*['"]""", r"\1 (quote a value that starts with *, & or !)", cause)
        line = mark.line + 1 if mark else 1
        line, cause = _slip_near(text, line) or (line, cause)
        raise SourceError(line, f"malformed YAML: {cause}") from None
    except yaml.reader.ReaderError as error:
        raise SourceError(text.count("\n", 0, error.position) + 1, "the file holds a control character") from None
    except (ValueError, OverflowError):
        raise SourceError(1, "malformed YAML: an escape names no character") from None
    except RecursionError:
        raise SourceError(1, f"nesting is deeper than {MAX_DEPTH} levels") from None
    source = Source()
    source.value = source.build(node, ()) if node else None
    return source
