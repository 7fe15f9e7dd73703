"""The sections of an action that describe a call to a provider: the write, the reads and the look-up."""

import re
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PrivateAttr, StringConstraints, model_validator

from app.actions.bodies import Body
from app.actions.compare import Comparison
from app.actions.fields import (
    Address,
    Cel,
    HeaderName,
    Name,
    PositiveSeconds,
    Section,
    Shape,
    Statement,
    Text,
    ToolName,
    default,
)
from app.actions.parts import expressions_in, uses
from app.actions.templates import Template

Identifier = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_-]{0,63}$")]
Kind = Literal["http", "mcp", "sql"]

_KEYS_OF_KIND: dict[Kind, tuple[str, ...]] = {
    "http": ("path", "url", "method", "query", "headers", "json", "form", "body", "accept", "idempotency"),
    "mcp": ("tool", "arguments"),
    "sql": ("sql", "params"),
}


class Request(Section):
    """A call to a provider: over HTTP, or of an MCP server's `tool`."""

    method: str
    path: Text = default("")
    tool: ToolName | None = None
    arguments: Shape | None = None
    query: Shape | None = None
    headers: dict[HeaderName, Shape] = {}
    json_body: Shape | None = Field(None, alias="json")
    form: Shape | None = None
    body: Body | None = None

    @property
    def kind(self) -> Kind:
        return "mcp" if self.tool else "http"

    @property
    def place(self) -> str:
        """What is called, as it is written."""
        return self.tool or self.path.source

    @model_validator(mode="after")
    def _keeps_to_its_kind(self) -> Self:
        fields = type(self).model_fields
        given = {fields[name].alias or name for name in self.model_fields_set if getattr(self, name) is not None}
        for kind, keys in _KEYS_OF_KIND.items():
            if kind != self.kind and (strange := [key for key in keys if key in given]):
                own = keys[0] if self.kind == "http" else _KEYS_OF_KIND[self.kind][0]
                raise ValueError(f"`{strange[0]}` {'needs' if self.kind == 'http' else 'does not go with'} `{own}`")
        return self

    @model_validator(mode="after")
    def _is_one_request(self) -> Self:
        if sum(map(bool, (self.json_body, self.form, self.body))) > 1:
            raise ValueError("give only one of `json`, `form` and `body`")
        if self.path.source and not self.path.source.startswith("/"):
            raise ValueError("`path` must start with a slash")
        if taken := {"host", "content-length", "transfer-encoding"} & {name.lower() for name in self.headers}:
            raise ValueError(f"the gateway sets the {taken.pop()} header itself")
        return self

    def address(self) -> list[Any]:
        """The parts that say which record the request is about."""
        return [self.path, self.query, self.json_body, self.form, self.body, self.arguments]


class Idempotency(Section):
    header: HeaderName = "Idempotency-Key"
    replay_within: PositiveSeconds | None = None


class Write(Request):
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "POST"
    reference: Cel | None = None
    unknown_when: Cel | None = None
    throttled_when: Cel | None = None
    rejected_when: Cel | None = None
    pending_when: Cel | None = None
    internal_when: Cel | None = None
    retry_after: Cel | None = None
    detail: Cel | None = None
    idempotency: Idempotency | None = None

    @model_validator(mode="after")
    def _has_an_address(self) -> Self:
        if not self.tool and "path" not in self.model_fields_set:
            raise ValueError("`path` is required, or `tool` on an MCP connection")
        return self


class Fetch(Request):
    """A request that changes nothing."""

    method: Literal["GET", "POST", "PROPFIND", "REPORT"] = "GET"
    url: Address | None = None
    sql: Statement | None = None
    params: list[Shape] = Field([], max_length=100)
    accept: list[Annotated[int, Field(ge=200, le=599)]] = []
    connection: Name | None = None
    throttled_when: Cel | None = None
    missing_when: Cel | None = None
    unavailable_when: Cel | None = None
    _relative_to: Template | None = PrivateAttr(None)

    @property
    def kind(self) -> Kind:
        return "sql" if self.sql else super().kind

    @property
    def place(self) -> str:
        return self.sql or (self.url.source if self.url else super().place)

    @property
    def is_list(self) -> bool:
        """Whether it asks for any number of records, so that none is an answer too."""
        return False

    @property
    def relative_to(self) -> Template | None:
        """The write's path, if `url` comes from a header of its reply. A relative `Location` starts from there."""
        return self._relative_to

    @cached_property
    def document_type(self) -> str | None:
        """What to ask for, if the response is read as XML or iCalendar."""
        sources = " ".join(expression.source for _, expression in expressions_in(self))
        if re.search(r"\bxml\(", sources) or self.method in ("PROPFIND", "REPORT"):
            return "application/xml, text/xml"
        return "text/calendar" if re.search(r"\bical\(\s*(record|page|response\.body)\s*\)", sources) else None

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if self.kind == "http" and ("path" in self.model_fields_set) == (self.url is not None):
            raise ValueError("give either `path` or `url`; on an MCP connection `tool`, and on a database `sql`")
        if self.url and self.method == "POST":
            raise ValueError("a read with `url` cannot be a POST, which at another address could change something")
        if refused := {401, 408, 429, 499} & set(self.accept):
            raise ValueError(f"`accept` cannot hold {min(refused)}, which says nothing about the record")
        return self

    def address(self) -> list[Any]:
        return [*super().address(), self.url, self.params]


class Expectation(Section):
    """One field (`field`, `equals`), or every entry of a map (`fields`), which `observed` sees as `field`."""

    field: str | None = None
    fields: Cel | None = None
    observed: Cel
    equals: Cel | None = None
    how: Comparison = Field("exact", alias="as")
    field_as: dict[str, Comparison] = {}
    label: Text | None = None
    when: Cel | None = None
    _is_hearsay: bool = PrivateAttr(False)

    @property
    def can_confirm(self) -> bool:
        return not self._is_hearsay

    @model_validator(mode="after")
    def _compares_a_read(self) -> Self:
        if (self.field is None) == (self.fields is None):
            raise ValueError("give either `field` or `fields`")
        if self.field is not None and self.equals is None:
            raise ValueError("`field` needs `equals`")
        if uses(self.observed, "reply") or not any(uses(self.observed, n) for n in ("record", "reads", "response")):
            raise ValueError("`observed` must come from a read (`record`, `reads` or `response`), never from the reply")
        return self


class Read(Fetch):
    name: Identifier
    when: Cel | None = None
    record: Cel | None = None
    done_when: Cel | None = None
    failed_when: Cel | None = None
    detail: Cel | None = None
    expect: list[Expectation] = []
    expect_missing: bool = False
    _is_hearsay: bool = PrivateAttr(False)

    @property
    def can_show_absence(self) -> bool:
        """Whether a `record` of null says anything about the provider."""
        return not self._is_hearsay

    @cached_property
    def by_reference(self) -> bool:
        """Whether it reads the very record that the reference names."""
        return uses([self.address(), self.record], "reference")


class Requirement(Section):
    that: Cel
    otherwise: Text = Field(alias="else")


class Before(Fetch):
    """A read that is made just before the write. What follows it sees its record as `before.NAME`."""

    name: Identifier
    when: Cel | None = None
    record: Cel | None = None
    require: list[Requirement] = Field([], max_length=20)
    missing: Text | None = None
    """What the customer is told if there is no such record."""
    optional: bool = False


class Milestone(Section):
    name: Identifier
    reads: list[Read] = []
    reached_when: Cel | None = None
    failed_when: Cel | None = None
    detail: Cel | None = None
    say: Text | None = None
    say_failed: Text | None = None
    proves: list[str] = []
    _is_hearsay: bool = PrivateAttr(False)

    @property
    def can_be_reached(self) -> bool:
        return not self._is_hearsay


class NextPage(Section):
    when: Cel | None = None
    query: Shape | None = None
    json_body: Shape | None = Field(None, alias="json")
    arguments: Shape | None = None
    url: Cel | None = None
    link: bool = False
    offset: str | None = None

    @model_validator(mode="after")
    def _has_one_way(self) -> Self:
        if sum(map(bool, (self.query or self.json_body, self.arguments, self.url, self.link, self.offset))) != 1:
            raise ValueError("give one of `query` or `json`, `arguments`, `url`, `link` and `offset`")
        if (self.query or self.json_body or self.arguments) and not self.when:
            raise ValueError("`when` must say whether there is another page")
        return self


class Listing(Fetch):
    """A list of the provider's records."""

    items: Cel
    where: Cel | None = None
    reference: Cel
    next: NextPage | None = None
    max_pages: int = Field(20, ge=1, le=1000)

    @property
    def is_list(self) -> bool:
        return True

    @model_validator(mode="after")
    def _pages_in_its_own_way(self) -> Self:
        if self.next and self.sql:
            raise ValueError("a statement has no `next`: it gives all its rows, up to the connection's `max_rows`")
        if self.next and not self.next.offset and bool(self.next.arguments) != bool(self.tool):
            raise ValueError("`next.arguments` is for a `tool`, whose only other way of paging is `next.offset`")
        return self


class Sweep(Listing):
    """The provider's records since a time, whoever made them."""

    marker: Cel | None = None
    """The id of the effect that an item says it comes from."""
    summary: Text | None = None
    max_pages: int = Field(200, ge=1, le=1000)


class Lookup(Listing):
    fetch: Fetch | None = None
    match: Cel
    by: Literal["marker", "content"] | None = None
    created: Cel | None = None
    max_fetches: int = Field(50, ge=1, le=1000)
    audit: bool = False

    @cached_property
    def matches_by(self) -> Literal["marker", "content"]:
        return self.by or ("marker" if uses(self.match, "effect", "id") else "content")
