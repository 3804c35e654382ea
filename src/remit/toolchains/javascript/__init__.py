"""JavaScript and TypeScript: npm, pnpm, Yarn and Bun."""

from remit.toolchains.base import Toolchain
from remit.toolchains.javascript import commands, instrumenting, packages

TOOLCHAIN = Toolchain(
    name="JavaScript",
    ecosystem="javascript",
    marks=("package.json",),
    sources={
        "JavaScript or TypeScript": (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
    },
    tests=commands.tests,
    covers_nested=packages.covers_nested,
    is_installed=packages.is_installed,
    install=commands.install,
    after_install=commands.after_install,
    build=commands.build,
    generated=lambda project: (".pnp.*", ".yarn/install-state.gz", "next-env.d.ts"),
    neighbours=packages.linked,
    language=instrumenting.LANGUAGE,
    version=("node", "--version"),
    dependency_folders=("node_modules", ".yarn", "**/.yarn/cache", "**/.yarn/unplugged"),
    programs=(".nvm", ".volta", ".bun/bin", ".deno/bin", ".local/share/fnm", ".cache/node/corepack"),
    downloads=(".yarn/berry", ".local/share/pnpm"),
    credentials=(".npmrc", "$NPM_CONFIG_USERCONFIG", ".yarnrc", ".yarnrc.yml", ".config/pnpm/rc", ".bunfig.toml"),
    places=("NVM_DIR", "VOLTA_HOME", "NODE_PATH", "NODE_EXTRA_CA_CERTS", "COREPACK_HOME"),
    registries=("registry.npmjs.org", "registry.yarnpkg.com", "repo.yarnpkg.com"),
    own_registries={
        **dict.fromkeys((".npmrc", ".yarnrc", ".yarnrc.yml"), r"(?im)^[^#;\n]*registry.*"),
        **dict.fromkeys(("package-lock.json", "yarn.lock"), r'resolved"?:? "http[^"]*'),
    },
    registry_variables=(
        *("NPM_CONFIG_*REGISTRY", "npm_config_*registry", "NPM_CONFIG_USERCONFIG", "NPM_CONFIG_CAFILE"),
        *("npm_config_cafile", "YARN_NPM_*", "YARN_REGISTRY", "YARN_HTTPS_CA_FILE_PATH", "COREPACK_NPM_*"),
    ),
)
