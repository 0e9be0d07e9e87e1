// Describes members of Node's library. The request is on stdin, and the reply is the last line of stdout.
"use strict";

/** @typedef {"opaque" | {all: string}} Fact */
/** @typedef {{members: string[], manifest: string | null}} ProbeRequest */
/** @typedef {{exports: (specifier: string) => Promise<unknown>, _compile(code: string, file: string): void}} Loader */

const { readFileSync } = require("fs");
const Modules = require("module");

/** Objects that are the same in every program. The others, such as `process.env`, hold its state. */
const NAMESPACES = new Set([
  ..."prototype promises posix win32 types strict webcrypto subtle".split(" "),
  ..."Atomics Intl JSON Math Reflect console process".split(" "),
]);

/**
 * @param {unknown} value
 * @returns {string[]}
 */
function namesOf(value) {
  if (value === null || value === undefined) return [];
  return [...Object.getOwnPropertyNames(value), ...namesOf(Object.getPrototypeOf(value))];
}

/**
 * Describes each owner on the way to a member of the standard library.
 * @param {string[]} names
 * @param {Record<string, Fact>} facts
 */
function walk(names, facts) {
  /** @type {unknown} */
  let value;
  for (const [depth, name] of names.slice(0, -1).entries()) {
    const key = names.slice(0, depth + 1).join(" ");
    facts[key] = "opaque";
    try {
      if (depth > 0) value = Reflect.get(Object(value), name);
      else value = name === "globalThis" ? globalThis : require(name);
    } catch {
      return;
    }
    // Classes count but methods do not, since tests replace them with spies that have members of their own.
    const isClass = typeof value === "function" && /^[A-Z]/.test(name);
    const isFixed = depth === 0 || isClass || NAMESPACES.has(name);
    // Each system has its own constants.
    if (!value || (!isFixed && !/^(node:)?(fs|zlib) constants$/.test(key)) || /^(node:)?constants$/.test(key)) return;
    facts[key] = { all: namesOf(value).join(" ") };
  }
}

/** Makes `require` refuse files outside `node_modules`, such as those of a workspace that a package depends on. */
function refuseProjectCode() {
  for (const [extension, load] of Object.entries(require.extensions)) {
    require.extensions[extension] = (module, file) => {
      if (!file.includes("/node_modules/")) throw new Error(`${file} is project code`);
      return load?.(module, file);
    };
  }
}

/**
 * Everything that a package exports, to `require` or to `import`, by name or on its default export.
 * @param {string} specifier
 * @param {string} manifest
 * @returns {Promise<Fact>}
 */
async function describePackage(specifier, manifest) {
  // `import()` resolves from the file that holds it, so it gets one in the `node_modules` that has the package.
  const file = manifest.replace(/(.*\/node_modules\/).*/, "$1probe.cjs");
  const loader = /** @type {Loader} */ (/** @type {unknown} */ (new Modules(file)));
  loader._compile("module.exports = (specifier) => import(specifier)", file);
  const required = async () => Modules.createRequire(file)(specifier);

  const results = await Promise.allSettled([required(), loader.exports(specifier)]);
  const loaded = results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
  const views = loaded.flatMap((value) => [value, value?.default]);
  if (views.length === 0 || views.some(require("util").types.isProxy)) return "opaque";
  return { all: [...new Set(views.flatMap(namesOf))].join(" ") };
}

async function main() {
  /** @type {ProbeRequest} */
  const { members, manifest } = JSON.parse(readFileSync(0, "utf8"));
  const modules = ["globalThis", ...Modules.builtinModules];
  /** @type {Record<string, Fact>} */
  const facts = {};
  if (manifest) refuseProjectCode();
  for (const names of members.map((member) => member.split(" "))) {
    const [root, name] = names;
    if (manifest) {
      facts[root] = facts[root] || (await describePackage(root, manifest));
      facts[`${root} ${name}`] = "opaque";
    } else if (modules.includes(root) || root.startsWith("node:")) {
      walk(names, facts);
    }
  }
  const reply = {
    version: process.versions.node,
    executable: process.execPath,
    directories: [],
    modules: manifest ? null : modules.join(" "),
    facts,
  };
  // A package may have started timers or servers.
  process.stdout.write(`\n${JSON.stringify(reply)}\n`, () => process.exit(0));
}

main();
