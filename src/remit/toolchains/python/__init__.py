"""Python: venv, uv, Poetry, PDM, Hatch, Pipenv, conda and pixi."""

from remit.toolchains.base import Toolchain
from remit.toolchains.python import commands, environments, functions, installing

TOOLCHAIN = Toolchain(
    name="Python",
    ecosystem="python",
    marks=(
        *("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini", "Pipfile"),
        *("pixi.toml", "environment.yml", "environment.yaml", "manage.py"),
    ),
    sources={"Python": (".py",), "Cython": (".pyx", ".pxd", ".pxi")},
    tests=commands.tests,
    covers_nested=commands.covers_nested,
    is_installed=commands.can_run,
    environment=environments.of,
    install=installing.install,
    build=installing.build,
    build_needs=installing.build_needs,
    generated=installing.version_files,
    neighbours=environments.neighbours,
    language=functions.LANGUAGE,
    version=("python3", "--version"),
    dependency_folders=("__pypackages__", ".pixi", "*.egg-info"),
    programs=(".pyenv", ".local/lib", ".local/share/uv/python", ".cache/ms-playwright"),
    downloads=(".cache/pypoetry/virtualenvs", ".local/share/virtualenvs", ".local/share/hatch/env"),
    settings=(".config/pypoetry/config.toml", ".config/hatch/config.toml"),
    credentials=(
        *(".config/pip/pip.conf", ".pip/pip.conf", "Library/Application Support/pip/pip.conf", "$PIP_CONFIG_FILE"),
        *(".config/uv/uv.toml", "$UV_CONFIG_FILE", ".local/share/uv/credentials", ".config/pypoetry/auth.toml"),
        *(".config/pdm/config.toml", ".condarc", ".pixi/config.toml", ".rattler/credentials.json"),
    ),
    variables=("PYENV_VERSION", "DJANGO_SETTINGS_MODULE"),
    places=("VIRTUAL_ENV", "CONDA_PREFIX", "PYENV_ROOT", "PYTHONPATH", "REQUESTS_CA_BUNDLE", "PIP_CERT"),
    registries=("pypi.org", "files.pythonhosted.org", "conda.anaconda.org", "repo.anaconda.com"),
    own_registries={
        "pyproject.toml": r"\[\[tool\.(?:uv\.index|poetry\.source|pdm\.source)\]\][^\[]*|index-url *=(?: *\[[^\]]*|.*)",
        "uv.toml": r"url *=.*",
        "uv.lock": r'(?:url|registry) = "[^"]*',
        "Pipfile": r"(?m)^url *=.*",
        "*requirements*.txt": r"(?m)^(?:-[if]|--(?:extra-)?index-url|--find-links)\b.*",
        "pixi.toml": r"channels *= *\[[^\]]*",
    },
    registry_variables=(
        *("PIP_*INDEX*", "PIP_CONFIG_FILE", "PIP_FIND_LINKS", "PIP_TRUSTED_HOST", "UV_*INDEX*", "UV_CONFIG_FILE"),
        *("UV_FIND_LINKS", "UV_INSECURE_HOST", "UV_NATIVE_TLS", "UV_SYSTEM_CERTS", "POETRY_HTTP_BASIC_*"),
        *("POETRY_CERTIFICATES_*", "PDM_PYPI_*", "PIPENV_PYPI_MIRROR", "CONDA_SSL_VERIFY"),
    ),
)
