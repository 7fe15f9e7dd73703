"""What the shapes of all requests and answers share."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints

Label = Annotated[str, StringConstraints(min_length=1, max_length=255)]
Reference = Annotated[str, StringConstraints(min_length=1, max_length=500)]


class Shape(BaseModel):
    """A request refuses fields that it does not know. An answer may gain some in a later release."""

    model_config = ConfigDict(use_attribute_docstrings=True)


class Strict(Shape):
    model_config = ConfigDict(extra="forbid")
