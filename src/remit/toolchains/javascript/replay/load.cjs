// Loads a file of the project. What Node cannot read goes through a compiler that the project has installed.
"use strict";
const fs = require("node:fs");
const Module = require("node:module");
const os = require("node:os");
const path = require("node:path");
const { pathToFileURL } = require("node:url");

const TYPED = /\.[cm]?tsx?$/;
const EXTENSIONS = [".ts", ".tsx", ".mts", ".cts", ".jsx", ".mjs", ".js"];

// Each turns one file into CommonJS.
const COMPILERS = {
  esbuild: (tool, code, file) =>
    tool.transformSync(code, {
      loader: file.endsWith("x") ? path.extname(file).slice(1) : TYPED.test(file) ? "ts" : "jsx",
      format: "cjs",
      target: `node${process.versions.node}`,
      define: { "import.meta.url": JSON.stringify(pathToFileURL(file).href) },
    }).code,
  typescript: (tool, code, file) =>
    tool.transpileModule(code, {
      fileName: file.replace(/\.m([jt]s)$/, ".$1"),
      compilerOptions: { module: "commonjs", target: "es2022", jsx: "react", esModuleInterop: true },
    }).outputText,
  "@swc/core": (tool, code, filename) =>
    tool.transformSync(code, { filename, module: { type: "commonjs" }, jsc: { target: "es2022" } }).code,
  sucrase: (tool, code) => tool.transform(code, { transforms: ["typescript", "imports"] }).code,
  "@babel/core": (tool, code, filename) => tool.transformSync(code, { filename, envName: "test" }).code,
};

// A package manager may show a compiler only to the tool that depends on it.
function installed(name, file) {
  for (const through of [[], ["tsx"], ["vite"], ["vitest", "vite"], ["jest", "@jest/core", "jest-config"]]) {
    try {
      const from = through.reduce((at, next) => Module.createRequire(at).resolve(`${next}/package.json`), file);
      return Module.createRequire(from).resolve(name);
    } catch {
      continue;
    }
  }
  return null;
}

function compilerFor(file) {
  for (const [name, compile] of Object.entries(COMPILERS)) {
    try {
      const tool = require(installed(name, file));
      if (typeof compile(tool, "", file) === "string") return (code, at) => compile(tool, code, at);
    } catch {
      continue;
    }
  }
  return null;
}

// The files that an import may mean: with the extension of the source, or by `paths` in tsconfig.json.
function* meanings(request, from) {
  yield request;
  yield request.replace(/\.([cm]?)js(x?)$/, ".$1ts$2");
  let folder = path.dirname(from);
  while (folder !== path.dirname(folder) && !fs.existsSync(`${folder}/tsconfig.json`)) folder = path.dirname(folder);
  const file = `${folder}/tsconfig.json`;
  // It may have comments and trailing commas, as JavaScript may.
  const options = fs.existsSync(file) && eval(`(${fs.readFileSync(file)}\n)`).compilerOptions;
  for (const [pattern, [target]] of Object.entries({ ...options?.paths, "*": ["*"] })) {
    const start = pattern.replace("*", "");
    if (request.startsWith(start)) {
      const rest = request.slice(start.length).replace(/\.js$/, "");
      yield path.resolve(folder, options?.baseUrl ?? ".", target.replace("*", rest));
    }
  }
}

let isHooked = false;

function hook(compile) {
  isHooked = true;
  const plain = Module._extensions[".js"];
  for (const extension of EXTENSIONS) {
    Module._extensions[extension] = (module, file) => {
      if (file.includes("/node_modules/")) return plain(module, file);
      return module._compile(compile(fs.readFileSync(file, "utf8"), file), file, "commonjs");
    };
  }
  const resolve = Module._resolveFilename;
  Module._resolveFilename = (request, parent, ...rest) => {
    let failure;
    for (const meaning of meanings(request, parent?.filename ?? "/")) {
      try {
        return resolve.call(Module, meaning, parent, ...rest);
      } catch (error) {
        failure ??= error;
      }
    }
    throw failure;
  };
}

// Vite 8 has no other compiler. One bundle holds all the files, so that they share their classes.
let bundle;

async function bundled(file, files) {
  if (!bundle) {
    const { build } = await import(pathToFileURL(installed("rolldown", file)).href);
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), "bundle-"));
    const output = path.join(path.dirname(file), ".remit-bundle.cjs");
    const loaders = files.map((name) => `${JSON.stringify(name)}: () => require(${JSON.stringify(name)})`);
    fs.writeFileSync(`${folder}/all.cjs`, `module.exports = {${loaders}};`);
    const options = { input: `${folder}/all.cjs`, platform: "node", treeshake: false, logLevel: "silent" };
    await build({ ...options, output: { file: output, format: "cjs", keepNames: true } });
    bundle = require(output);
  }
  return bundle[file]();
}

async function load(file, files) {
  const native = () => import(pathToFileURL(file).href);
  const compiled = () => {
    const compile = isHooked || compilerFor(file);
    if (compile === null && installed("rolldown", file)) return bundled(file, files);
    if (compile === null) return native();
    if (!isHooked) hook(compile);
    return require(file);
  };
  return isHooked || files.some((name) => TYPED.test(name)) ? compiled() : native().catch(compiled);
}

module.exports = { load };
