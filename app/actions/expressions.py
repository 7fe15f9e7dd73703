"""CEL expressions, compiled once and evaluated against a scope of plain values."""

import base64
import math
import re
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from datetime import datetime, timedelta
from functools import cache, cached_property
from typing import Any

from cel_expr_python import cel
from cel_expr_python.ext import ext_bindings, ext_encoders, ext_lists, ext_optional, ext_strings

from app.actions.functions import OMITTED, declarations
from app.base.values import shorten

MAX_EXPRESSION_CHARS = 4000
VARIABLES = frozenset(
    {"input", "effect", "customer", "vars", "reply", "reference", "response", "record", "reads"}
    | {"page", "item", "field", "value", "webhook", "before", "since"}
)

_STRING = r"""(?:'''.*?'''|\"\"\".*?\"\"\"|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
STRING_LITERAL = re.compile(_STRING, re.DOTALL)
_STEP = r"""\s*\.\s*\??\s*([A-Za-z_]\w*+)(?!\s*\()|\[\??\s*(?:'([^'\\]*)'|"([^"\\]*)")\s*\]"""
_NAME_WITH_STEPS = re.compile(
    rf"{_STRING}|//[^\n]*|(?<![\w.])(?<!\.\?)(?P<name>[A-Za-z_]\w*+)(?!['\"])(?P<steps>(?:{_STEP})*)", re.DOTALL
)
_PLAIN_PATH = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*")
_PATH_IS_TEXT = re.compile(rf"{_PLAIN_PATH.pattern} *== *'([\w -]*)'")
"""The commonest condition, such as `record.status == 'done'`. It needs no trip through CEL either."""
_LIST_OR_NONE = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*\.\?[A-Za-z_]\w*\.orValue\(\[\]\)")
_VARYING: ContextVar[dict[str, Any]] = ContextVar("varying")
_MISSING_KEY = re.compile(r'Key not found in map : "?(.*?)"?$')


class ExpressionError(Exception):
    """An expression could not be evaluated, which proves nothing for or against."""


class Omitted(ExpressionError):
    """The expression reads an optional input that the caller left out, or calls `omit()`."""


@cache
def _environment(variables: frozenset[str]) -> Any:
    extensions = [
        ext_strings.ExtStrings(),
        ext_optional.ExtOptional(),
        ext_lists.ExtLists(),
        ext_bindings.ExtBindings(),
        ext_encoders.ExtEncoders(),
    ]
    varying = cel.Overload("_varying", cel.Type.DYN, [cel.Type.STRING], impl=lambda name: _VARYING.get({})[name])
    functions = [*declarations(), cel.FunctionDecl("_varying", [varying])]
    return cel.NewEnv(variables=dict.fromkeys(variables, cel.Type.DYN), extensions=extensions, functions=functions)


def _with_remedy(source: str, cause: str) -> str:
    word = re.search(r"undeclared reference to '(\w+)'", cause)
    if source.startswith("{{"):
        return "this field is an expression already, so leave out the `{{ }}`"
    if word and (word[1] in VARIABLES or re.search(rf"\b{word[1]}\s*[(.\[]", source)):
        return cause
    # YAML takes one pair of quotes for itself, so `equals: 'done'` reaches CEL as a bare word.
    if re.fullmatch(r"[\w -]{1,60}", source):
        return f"{cause}; if it is meant as text, quote it: \"'{source}'\""
    return f"{cause}; if it is meant as text, quote it: '{word[1]}'" if word else cause


def paths_in(source: str) -> tuple[tuple[str, ...], ...]:
    return tuple(
        (found["name"], *("".join(step) for step in re.findall(_STEP, found["steps"])))
        for found in _NAME_WITH_STEPS.finditer(source)
        if found["name"] in VARIABLES
    )


def _compile(source: str, variables: frozenset[str]) -> Any:
    try:
        return _environment(variables).compile(source)
    except RuntimeError as error:
        cause = re.sub(r"^.*?<input>:-?\d+:\d+: | \(in container ''\)", "", str(error).splitlines()[0])
        raise ValueError(f"bad expression `{shorten(source, 120)}`: {_with_remedy(source, cause)}") from None


def _plain(value: Any) -> Any:
    """Turn what CEL returns into a JSON value."""
    if isinstance(value, dict):
        # CEL's maps have no order. Sorting makes a replayed request the same, byte for byte.
        return {str(key): _plain(value[key]) for key in sorted(value, key=str)}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        raise ExpressionError("the result is not a finite number")
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, bytes | bytearray):
        return base64.b64encode(value).decode()
    if value is None or isinstance(value, str | int | float):
        return value
    raise ExpressionError("the result is not a JSON value")


def narrowed(value: Any, paths: Iterable[tuple[str, ...]]) -> Any:
    """Only the parts of a value that these paths lead to."""
    paths = list(paths)
    if not isinstance(value, dict) or () in paths:
        return value
    wanted = {path[0] for path in paths} & value.keys()
    return {key: narrowed(value[key], (path[1:] for path in paths if path[0] == key)) for key in sorted(wanted)}


class Scope:
    """The variables that expressions can see. CEL converts each one at its first use, and only once."""

    __slots__ = ("_activation", "is_large", "variables")

    def __init__(self, **variables: Any) -> None:
        self.variables = variables
        self._activation: Any = None
        self.is_large = False
        """If set, each expression converts only what it reads, since converting megabytes holds up other work."""

    def plus(self, **variables: Any) -> "Scope":
        scope = Scope(**(self.variables | variables))
        scope.is_large = self.is_large
        return scope

    def activation(self) -> Any:
        if self._activation is None:
            self._activation = _environment(VARIABLES).Activation(self.variables)
        return self._activation


class Expression:
    """`paths` lists what it reads: `input.address.city` is ("input", "address", "city")."""

    def __init__(self, source: str) -> None:
        if len(source) > MAX_EXPRESSION_CHARS:
            raise ValueError(f"an expression is limited to {MAX_EXPRESSION_CHARS} characters")
        self.source = source.strip()
        self._program = _compile(self.source, VARIABLES)
        self.paths = paths_in(self.source)
        self.plain_path = self.paths[0] if self.paths and _PLAIN_PATH.fullmatch(self.source) else None
        is_text = _PATH_IS_TEXT.fullmatch(self.source)
        self._is_text = (self.paths[0], is_text[2]) if is_text and self.paths else None

    def require_only(self, variables: frozenset[str]) -> None:
        """Raise ValueError if it names a variable that is not in scope where it stands."""
        _compile(self.source, variables)

    def value(self, scope: Scope) -> Any:
        if self.plain_path:
            return self._follow(self.plain_path, scope)
        if self._is_text:
            text, absent = _descend(scope.variables, self._is_text[0])
            if absent is None and isinstance(text, str) and "\0" not in text:
                return text == self._is_text[1]
        if not scope.is_large:
            return self._evaluate(self._program, scope.activation(), scope)
        if _LIST_OR_NONE.fullmatch(self.source):
            *steps, last = self.paths[0]
            if isinstance(holder := self._follow(tuple(steps), scope), dict):
                return holder.get(last, [])
        return self._evaluate(self._program, self._own_activation(scope), scope)

    def _own_activation(self, scope: Scope) -> Any:
        return _environment(VARIABLES).Activation(narrowed(scope.variables, self.paths))

    @cached_property
    def _program_for_items(self) -> Any:
        source = self.source
        for name in sorted({"item", "record"} & {path[0] for path in self.paths}):
            source = f"cel.bind({name}, _varying('{name}'), {source}\n)"
        return _compile(source, VARIABLES)

    def for_items(self, scope: Scope) -> Callable[[dict[str, Any]], Any]:
        """Gives the value for one `item` and `record` after another. The rest of the scope is converted only once."""
        if self.plain_path or not any(path[0] in ("page", "response") for path in self.paths):
            small = Scope(**narrowed(scope.variables, self.paths))
            return lambda varying: self.value(small.plus(**varying))
        activation = self._own_activation(scope)

        def value(varying: dict[str, Any]) -> Any:
            # Whatever CEL converts stays in memory for as long as the activation, so it gets only what is read.
            token = _VARYING.set(narrowed(varying, self.paths))
            try:
                return self._evaluate(self._program_for_items, activation, scope)
            finally:
                _VARYING.reset(token)

        return value

    def _evaluate(self, program: Any, activation: Any, scope: Scope) -> Any:
        try:
            result = program.eval(activation)
            value = result.plain_value()
        except RuntimeError as error:
            raise ExpressionError(f"`{self.source}`: {error}") from None
        # Errors come back as values, and every result is truthy.
        if result.type() == cel.Type.ERROR:
            if OMITTED in value:
                raise Omitted(f"`{self.source}` omits its value")
            if missing := _MISSING_KEY.search(value):
                raise self._missing(missing[1], scope)
            raise ExpressionError(f"`{self.source}`: {shorten(re.sub(r'^[A-Z_]+: ', '', value), 300)}")
        return _plain(value)

    def holds(self, scope: Scope) -> bool:
        return self.as_truth(self.value(scope))

    def as_truth(self, value: Any) -> bool:
        if not isinstance(value, bool):
            raise ExpressionError(f"`{self.source}` is not true or false")
        return value

    def _follow(self, path: tuple[str, ...], scope: Scope) -> Any:
        """Most expressions are a plain path, which needs no trip through CEL."""
        value, absent = _descend(scope.variables, path)
        if absent is not None:
            raise self._missing(absent, scope)
        return value

    def _missing(self, key: str, scope: Scope) -> ExpressionError:
        # Where the expression itself allows for the input's absence, the missing key is another value's.
        guarded = re.search(
            rf"has\(\s*input[\w.]*\.{re.escape(key)}\s*\)|input[\w.]*\.\?{re.escape(key)}\b", self.source
        )
        for name, *steps in () if guarded else self.paths:
            holder, absent = _descend(scope.variables.get("input"), steps)
            if name == "input" and isinstance(holder, dict) and absent == key:
                return Omitted(f"`{self.source}` needs the input {key!r}, which was left out")
        return ExpressionError(f"`{self.source}`: there is no {shorten(key, 60)!r}")


def _descend(value: Any, steps: Iterable[str]) -> tuple[Any, str | None]:
    """The value as far down as the steps lead, and the first step that it lacks, if any."""
    for step in steps:
        if not isinstance(value, dict) or step not in value:
            return value, step
        value = value[step]
    return value, None


def reads(expressions: Iterable[Expression], *prefix: str) -> bool:
    """Whether any of the expressions reads a path that starts with `prefix`."""
    return any(path[: len(prefix)] == prefix for expression in expressions for path in expression.paths)
