"""One project's owner: a home, a PATH and an environment that hold no coding agent and no key."""

import os
import re
import shutil
import signal
import subprocess
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from catalog import TOOLCHAINS, Project

TOOLS = (Path(__file__).resolve().parents[2] / ".tools").resolve()
TIMEOUT_SECONDS = 900

# The folders of the machine's PATH may hold a coding agent, so programs are linked one by one.
SYSTEM_PACKAGES = """
    bash binutils bubblewrap coreutils dash debianutils diffutils findutils gcc git grep gzip hostname libc-bin make
    mount sed socat tar util-linux
""".split()  # noqa: SIM905
SYSTEM_PROGRAMS = ("awk", "cc", "python3", "which")

# What installs need to reach a mirror of the registries.
REGISTRY_SETTINGS = re.compile(
    r"SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|PIP_(CERT|INDEX_URL)|UV_DEFAULT_INDEX"
    r"|NPM_CONFIG_REGISTRY|(HTTPS?|NO)_PROXY",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Done:
    code: int
    stdout: str
    stderr: str
    seconds: float

    @property
    def output(self) -> str:
        return re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", self.stdout + self.stderr)


class Owner:
    def __init__(self, project: Project, folder: Path) -> None:
        self.project = project
        self.folder = folder
        self.home = folder / "home"
        self.root = self.home / project.name
        self.env = {name: value for name, value in os.environ.items() if REGISTRY_SETTINGS.fullmatch(name)}
        self.env |= {"HOME": str(self.home), "PATH": str(folder / "bin"), "LANG": "C.UTF-8"}
        for name, value in TOOLCHAINS[project.toolchain].env.items():
            self.env[name] = value.replace("$HOME", str(self.home))

    def furnish(self) -> None:
        """Writes the owner's settings, and links the programs."""
        toolchain = TOOLCHAINS[self.project.toolchain]
        settings = {".gitconfig": "[user]\nname = Owner\nemail = owner@example.org\n", **toolchain.home}
        for path, text in settings.items():
            (self.home / path).parent.mkdir(parents=True, exist_ok=True)
            (self.home / path).write_text(text)
        programs = _system_programs() | {name: _find(name) for name in toolchain.programs + self.project.programs}
        shutil.rmtree(self.folder / "bin", ignore_errors=True)
        (self.folder / "bin").mkdir()
        for name, target in programs.items():
            (self.folder / "bin" / name).symlink_to(target)

    def run(self, *commands: str) -> Done:
        """Runs the commands in one shell in the repository, up to the first that fails."""
        started = time.monotonic()
        with subprocess.Popen(
            ["bash", "-c", " &&\n".join(f"{{ {command}\n}}" for command in commands)],
            cwd=self.root,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            start_new_session=True,
        ) as shell:
            try:
                stdout, stderr = shell.communicate(timeout=TIMEOUT_SECONDS)
            except (subprocess.TimeoutExpired, KeyboardInterrupt):
                os.killpg(shell.pid, signal.SIGKILL)
                raise
        return Done(shell.returncode, stdout, stderr, time.monotonic() - started)

    def must(self, *commands: str) -> Done:
        done = self.run(*commands)
        if done.code:
            raise ValueError(f"`{'; '.join(commands)}` ended with {done.code}:\n{done.output[-3000:]}")
        return done


@cache
def _system_programs() -> dict[str, Path]:
    listing = subprocess.run(["dpkg-query", "--listfiles", *SYSTEM_PACKAGES], capture_output=True, text=True).stdout
    paths = [Path(path) for path in re.findall(r"^(?:/usr)?/bin/.+", listing, re.MULTILINE)]
    return {path.name: path for path in paths} | {name: Path("/usr/bin", name) for name in SYSTEM_PROGRAMS}


def _find(name: str) -> Path:
    if name in ("cargo", "rustc", "rustdoc"):
        # rustup's proxies look for their toolchain in the home folder.
        sysroot = subprocess.run(["rustc", "--print", "sysroot"], capture_output=True, text=True, check=True).stdout
        return Path(sysroot.strip(), "bin", name)
    pinned = [TOOLS / folder / "bin" for folder in ("python-managers", "node-managers", "node")]
    if name in ("conda", "mise", "pixi"):
        pinned = [TOOLS / "conda-managers" / "bin"]
    found = shutil.which(name, path=os.pathsep.join([*map(str, pinned), "/usr/bin", os.environ["PATH"]]))
    if not found:
        raise ValueError(f"{name} is not installed. Run scripts/test, which installs it.")
    # Gradle's launcher finds its libraries through one link, but not through two.
    return Path(found).resolve()
