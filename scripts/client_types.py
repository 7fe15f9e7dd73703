"""Generates the clients' types from the OpenAPI spec."""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
TOOLS = ROOT / ".tools"
PYTHON_TYPES = "clients/python/readback_client/models.py"
TYPESCRIPT_TYPES = "clients/typescript/src/schema.ts"
NOTICE = "The gateway's requests and answers. Generated from the OpenAPI spec by scripts/client_types.py: do not edit."

# Limits are for the gateway to enforce: a client that knew them would refuse an answer once one was raised.
_LEFT_OUT = {"title", "examples", "pattern", "minLength", "maxLength", "minItems", "maxItems", "minProperties"}
_LEFT_OUT |= {"maxProperties", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "propertyNames"}


def shape_only(schema: Any) -> Any:
    if isinstance(schema, list):
        return [shape_only(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: {name: shape_only(field) for name, field in value.items()} if key == "properties" else shape_only(value)
        for key, value in schema.items()
        if key not in _LEFT_OUT and (key, value) != ("additionalProperties", False)
    }


def piped(text: str, *command: str | Path) -> str:
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True, cwd=ROOT).stdout


def python_types(spec: str) -> str:
    options = """
        --input-file-type openapi --output-model-type pydantic_v2.BaseModel --target-python-version 3.11
        --base-class readback_client.base.Model --enum-field-as-literal all --collapse-root-models --strict-nullable
        --use-annotated --use-field-description --use-schema-description --use-single-line-docstring
        --formatters builtin
    """
    header = f'"""{NOTICE}"""\n# ruff: noqa: E501'
    source = piped(spec, TOOLS / "codegen/bin/datamodel-codegen", *options.split(), "--custom-file-header", header)
    for ruff in ["check", "--fix-only"], ["format"]:
        source = piped(source, sys.executable, "-m", "ruff", *ruff, "--quiet", "--stdin-filename", PYTHON_TYPES)
    return source


def typescript_types(spec: str) -> str:
    generator = TOOLS / "typescript/node_modules/.bin/openapi-typescript"
    options = ["--default-non-nullable=false", "--root-types", "--root-types-no-schema-prefix"]
    source = piped(spec, TOOLS / "node/bin/node", generator, *options, "--empty-objects-unknown")
    return f"// {NOTICE}\n{source[source.index('export ') :]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spec", type=Path, default=ROOT / "openapi/openapi.json")
    parser.add_argument("--into", type=Path, default=ROOT)
    arguments = parser.parse_args()
    subprocess.run([ROOT / "scripts/tools.sh", "codegen", "typescript"], check=True)
    whole = json.loads(arguments.spec.read_bytes())
    schemas = {name: shape_only(schema) for name, schema in whole["components"]["schemas"].items()}
    spec = json.dumps({key: whole[key] for key in ("openapi", "info")} | {"components": {"schemas": schemas}})
    for path, source in (PYTHON_TYPES, python_types(spec)), (TYPESCRIPT_TYPES, typescript_types(spec)):
        (arguments.into / path).parent.mkdir(parents=True, exist_ok=True)
        (arguments.into / path).write_text(source, encoding="utf-8")


if __name__ == "__main__":
    main()
