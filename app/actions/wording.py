"""What an action says to customers, as written in YAML."""

from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, field_validator, model_validator

from app.actions.fields import Cel, Section, Text
from app.base.catalogs import broader_tags, hole_fault, language_tag
from app.base.values import one_line

LanguageTag = Annotated[str, AfterValidator(language_tag)]
Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


class Sentences(Section):
    attempt: Text | None = None
    confirmed: Text | None = None
    follow_up: Text | None = None
    recovery: Text | None = None
    proves: list[str] = []
    does_not_prove: list[str] = []


class Translation(Sentences):
    phrases: dict[Phrase, Phrase] = Field({}, max_length=100)
    """Any other English of the action, such as a label or an `else`, with {1}, {2} and so on for its holes."""

    @field_validator("phrases")
    @classmethod
    def _keep_their_holes(cls, phrases: dict[str, str]) -> dict[str, str]:
        for english, translation in phrases.items():
            if "{{" in english + translation:
                raise ValueError("a phrase numbers its holes: write {1} for the first `{{ }}`, {2} for the second")
            if fault := hole_fault(english, translation):
                raise ValueError(fault)
        return {one_line(english): one_line(translation) for english, translation in phrases.items()}


class Detail(Section):
    """A fact about the request that a draft may state, and that the input alone does not make plain."""

    amount: Cel | None = None
    currency: Cel | None = None
    units: Literal["whole", "minor"] = "whole"
    decimals: Cel | None = None
    """The size of the minor unit, where the provider's is not the currency's own."""
    time: Cel | None = None
    zone: Cel | None = None
    value: Cel | None = None

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if sum(map(bool, (self.amount, self.time, self.value))) != 1:
            raise ValueError("give one of `amount`, `time` and `value`")
        if not self.amount and (self.currency or self.units == "minor"):
            raise ValueError("`currency` and `units` go with `amount`")
        if self.decimals and self.units != "minor":
            raise ValueError("`decimals` needs `units: minor`")
        if self.zone and not self.time:
            raise ValueError("`zone` goes with `time`")
        return self


class Wording(Sentences):
    details: list[Detail] = Field([], max_length=20)
    translations: dict[LanguageTag, Translation] = Field({}, max_length=100)

    @cached_property
    def speaks_of_minor_units(self) -> bool:
        return any("money_minor(" in template.source for template in (self.attempt, self.confirmed) if template)

    def translation(self, tag: str) -> Translation | None:
        return next((self.translations[one] for one in broader_tags(tag) if one in self.translations), None)
