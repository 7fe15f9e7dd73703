"""The values in a config that are credentials."""

from collections.abc import Iterable

from app.base.secrets import MIN_SECRET_CHARS, basic_token
from app.config.credentials import is_credential_header
from app.config.kinds import secrets_in
from app.config.model import Config, Connection


def configured_secrets(config: Config) -> Iterable[str | None]:
    yield from (token for key in config.keys for token in (key.token, key.previous_token))
    yield from (*config.encryption_keys, config.receipts.key, config.judge.api_key if config.judge else None)
    for endpoint in config.events:
        yield from (endpoint.secret, endpoint.previous_secret, endpoint.url if endpoint.format == "slack" else None)
    for connection in config.connections.values():
        yield from connection_secrets(connection)


def connection_secrets(connection: Connection) -> Iterable[str | None]:
    yield from secrets_in(connection)
    yield connection.auth_defaults.get("oauth", {}).get("client_secret")
    for name, value in connection.headers.items():
        yield from (value, value.split()[-1]) if is_credential_header(name, value) else ()
    yield connection.webhook.secret if connection.webhook else None
    if auth := connection.auth:
        yield auth.bearer
        if auth.header:
            yield from (auth.header.value, auth.header.value.split()[-1])
        if basic := auth.basic:
            # Some providers take the API key as the user name, with no password or a dummy such as "X".
            yield basic.password if len(basic.password) >= MIN_SECRET_CHARS else basic.username
            yield basic_token(basic.username, basic.password)
        if oauth := auth.oauth:
            yield from (oauth.client_secret, oauth.refresh_token, basic_token(oauth.client_id, oauth.client_secret))
