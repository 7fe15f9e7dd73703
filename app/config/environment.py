"""Fills `${NAME}` from the environment, after parsing, so that a value can never change the file's structure."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from app.base.values import storable
from app.base.yaml_source import Place
from app.config.credentials import holds_credential, is_credential_variable, with_braces, without_scheme

_REFERENCE = re.compile(r"\$\$\{|\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}")


@dataclass
class Expansion:
    environ: Mapping[str, str]
    faults: list[tuple[Place, str]] = field(default_factory=list)
    warnings: list[tuple[Place, str]] = field(default_factory=list)
    secrets: set[str] = field(default_factory=set)
    """The values of the variables that are credentials."""

    def expand(self, value: Any, at: Place = ()) -> Any:
        if isinstance(value, dict):
            return {key: self.expand(item, (*at, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self.expand(item, (*at, index)) for index, item in enumerate(value)]
        if not isinstance(value, str):
            return value
        return self._credential(value, at) if holds_credential(at) else self._filled(value, at)

    def _credential(self, value: str, at: Place) -> str:
        value, about_variable = with_braces(value, self.environ)
        value, about_scheme = without_scheme(at, self._filled(value, at))
        self.warnings += [(at, warning) for warning in (about_variable, about_scheme) if warning]
        return value

    def _filled(self, text: str, at: Place) -> str:
        return _REFERENCE.sub(lambda found: self._value_of(found, at), text)

    def _value_of(self, found: re.Match[str], at: Place) -> str:
        name, fallback = found.groups()
        if name is None:
            return "${"
        value = self.environ.get(name) or fallback
        if value is None or not storable(value):
            self.faults.append((at, f"the environment variable {name} is {'not UTF-8' if value else 'not set'}"))
            return ""
        if is_credential_variable(name, value, at):
            self.secrets.add(value)
        return value
