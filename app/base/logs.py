"""One JSON object per line on standard error. No input, path or provider's text is ever logged."""

import logging
import re
import sys
import traceback
from datetime import UTC, datetime
from typing import Any

import orjson
import structlog
from structlog.typing import EventDict

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()

MAX_FRAMES = 12

_FRAME = re.compile(r'^  File "(.+)", line (\d+), in (\S+)$', re.MULTILINE)
_RAISED = re.compile(r"^  .*\n([\w.]+)(?::|$)", re.MULTILINE)


def _without_message(_logger: Any, _level: str, entry: EventDict) -> EventDict:
    """An exception's message can quote an input or a row, so only its type and frames are kept."""
    if info := entry.pop("exc_info", None):
        error = info[1] if isinstance(info, tuple) else info if isinstance(info, BaseException) else sys.exception()
        if error:
            frames = traceback.extract_tb(error.__traceback__)
            entry["exception"] = type(error).__name__
            entry["frames"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames[-MAX_FRAMES:]]
    return entry


def _without_values(_logger: Any, _level: str, entry: EventDict) -> EventDict:
    """Libraries put values in a message's arguments, brackets and later lines, so only its opening words are kept."""
    message = str(entry["_record"].msg)
    entry["event"] = re.split(r"""[\n<\[{'"]|\((?!s\))""", message, maxsplit=1)[0].strip()
    # Uvicorn reports a failure to start as the text of a traceback.
    if frames := _FRAME.findall(message):
        kinds = _RAISED.findall(message)
        entry["exception"] = kinds[-1] if kinds else "unknown"
        entry["frames"] = [f"{file}:{line} {name}" for file, line, name in frames[-MAX_FRAMES:]]
    return entry


def _as_line(_logger: Any, _level: str, entry: EventDict) -> bytes:
    entry["timestamp"] = datetime.now(UTC)
    return orjson.dumps(entry, default=repr, option=orjson.OPT_UTC_Z)


def configure(level: str) -> None:
    number = logging.getLevelNamesMapping()[level.upper()]
    common: list[Any] = [structlog.processors.add_log_level, _without_message]
    structlog.configure(
        processors=[*common, _as_line],
        wrapper_class=structlog.make_filtering_bound_logger(number),
        logger_factory=structlog.BytesLoggerFactory(sys.stderr.buffer),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[structlog.stdlib.add_logger_name, _without_values, *common],
            processor=lambda *arguments: _as_line(*arguments).decode(),
        )
    )
    # Below warning, libraries log addresses and payloads.
    logging.basicConfig(handlers=[handler], level=max(number, logging.WARNING), force=True)
    logging.captureWarnings(True)
