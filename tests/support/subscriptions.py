"""Made-up saved logins for Claude Code and Codex."""

import base64
import json
import time

FILES = {"claude": ".credentials.json", "codex": "auth.json"}
# Codex takes a replaced login for another person's, and stops, unless both name the same user.
ACCOUNT = {"https://api.openai.com/auth": {"chatgpt_user_id": "u", "chatgpt_account_id": "a"}}


def jwt(**claims):
    return "e30." + base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=") + ".c2ln"


def subscription(kind, seconds):
    """A saved login that ends in so many seconds, and its access token."""
    end = int(time.time()) + seconds
    token = jwt(exp=end)
    if kind == "claude":
        login = {"accessToken": token, "refreshToken": "ONCE", "expiresAt": end * 1000, "scopes": ["user:inference"]}
        return {"claudeAiOauth": login, "mcpOAuth": {"other": "ONCE"}}, token
    tokens = {"id_token": jwt(**ACCOUNT), "access_token": token, "refresh_token": "ONCE", "account_id": "a"}
    return {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": "2020-01-01T00:00:00Z"}, token
