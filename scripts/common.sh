# Sourced by the other scripts. It moves to the repository's root.
set -eu
cd "$(dirname "$0")/.."

fail() {
    echo "$1" >&2
    exit 1
}

make_venv() {
    [ -x .venv/bin/python ] && .venv/bin/python -m pip --version >/dev/null 2>&1 && return
    for python in python3 python3.14 python3.13 python3.12 python3.11; do
        if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            "$python" -m venv .venv && return
            fail "Could not make .venv. On Debian or Ubuntu, run: sudo apt-get install python3-venv"
        fi
    done
    fail "Remit needs Python 3.11 or later. Install it, then run $0 again."
}

# once STAMP FUNCTION FILE... runs FUNCTION unless it has already succeeded with these files as they are.
once() {
    stamp=$1 action=$2
    shift 2
    sum=$(cat "$@" | git hash-object --stdin)
    if [ "$(cat "$stamp" 2>/dev/null)" != "$sum" ]; then
        "$action"
        echo "$sum" >"$stamp"
    fi
}

pip_install() {
    .venv/bin/python -m pip install --quiet --disable-pip-version-check "$@"
}

install_python_packages() {
    echo "Installing Python packages into .venv" >&2
    pip_install --requirement requirements-dev.txt --editable .
}

install_npm_packages() {
    echo "Installing npm packages into .tools" >&2
    mkdir -p .tools
    cp tests/tools/package.json tests/tools/package-lock.json .tools/
    (cd .tools && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error)
}
