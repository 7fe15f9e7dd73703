"""Writes the OpenAPI spec: `python -m app.interfaces.rest.spec FILE`."""

import json
import sys
from pathlib import Path

from app.interfaces.rest.application import build


def spec_text() -> str:
    return json.dumps(build(None).openapi(), indent=2, ensure_ascii=False) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(spec_text(), encoding="utf-8")
