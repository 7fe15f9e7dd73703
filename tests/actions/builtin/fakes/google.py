"""What Google's APIs share: the token endpoint, and the shape of an error."""

from tests.actions.builtin.fakes.base import TOKEN, Fake
from tests.support.http import Reply

GRANT = {"client_id": "client-1", "client_secret": "oauth-secret-0123456789", "refresh_token": "1//refresh-0123456789"}


def error(status, reason, message):
    errors = [{"domain": "global", "reason": reason, "message": message}]
    return Reply(status, {"error": {"code": status, "message": message, "errors": errors}})


def token(request):
    """Salesforce's and Slack's endpoints take the same form."""
    if request.form != GRANT | {"grant_type": "refresh_token"}:
        return Reply(400, {"error": "invalid_grant"})
    return Reply(200, {"access_token": TOKEN, "expires_in": 3599, "token_type": "Bearer"})


class Google(Fake):
    throttle = error(403, "userRateLimitExceeded", "User Rate Limit Exceeded")
    forbidden = error(403, "insufficientPermissions", "Request had insufficient authentication scopes.")
