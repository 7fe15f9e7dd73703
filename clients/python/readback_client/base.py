"""What the generated models have in common."""

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    """Keeps the fields that a later gateway adds, and is dumped under the API's own names."""

    model_config = ConfigDict(extra="allow", validate_by_name=True, serialize_by_alias=True, defer_build=True)
