"""The config's `judge` section."""

from typing import Annotated, Literal

from pydantic import Field

from app.actions.fields import BaseUrl, HeaderValue, PositiveSeconds, Section, default


class JudgeSettings(Section):
    base_url: BaseUrl
    model: str
    api_key: HeaderValue | None = Field(None, repr=False)
    timeout: Annotated[PositiveSeconds, Field(le=30)] = default("3s")
    reads: Literal["unclear", "all"] = "unclear"
    """With `all`, it reads every sentence that is not the gateway's own, and its reading replaces the grammar's."""
