"""Made-up saved logins for Claude Code and Codex."""

import base64
import json
import subprocess
import time

from support.offline import URL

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


def claudes_token_server(home, token):
    """For the scripted server. The owner's settings name it as their proxy, and trust its made-up certificate."""
    both, public = home / "server.pem", home / "ca.pem"
    names = "subjectAltName=DNS:platform.claude.com,DNS:api.anthropic.com"
    make = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=made-up", "-addext", names]
    subprocess.run(["openssl", *make, "-keyout", both, "-out", public], check=True, capture_output=True)
    both.write_text(both.read_text() + public.read_text())
    (home / ".claude").mkdir(exist_ok=True)
    (home / ".claude/settings.json").write_text(
        json.dumps({"env": {"HTTPS_PROXY": URL, "NODE_EXTRA_CA_CERTS": str(public)}})
    )
    return {"renews_to": token, "certificate": str(both)}
