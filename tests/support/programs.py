"""The pinned agent programs, which `scripts/test` installs into `.tools/`."""

from pathlib import Path

MODULES = Path(__file__).resolve().parents[2] / ".tools" / "node_modules"

# Native binaries: npm's launcher for Claude Code needs an install script, and the one for Codex needs Node.
PATTERNS = {
    "claude": "@anthropic-ai/claude-code-*/claude",
    "codex": "@openai/codex-*/vendor/*/bin/codex",
    "opencode": "opencode-linux-*/bin/opencode",
    "gemini": "@google/gemini-cli/bundle/gemini.js",
}


def find(name):
    found = sorted(MODULES.glob(PATTERNS[name]))
    assert found, f"{name} is not installed under {MODULES}; scripts/test installs it"
    return found[0]


def link(bin_dir, *names):
    """Put the named programs into a folder that is meant for PATH, and return the folder."""
    bin_dir.mkdir(parents=True, exist_ok=True)
    for name in names:
        (bin_dir / name).symlink_to(find(name))
    return bin_dir
