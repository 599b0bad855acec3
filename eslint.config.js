const { existsSync, readFileSync } = require("node:fs");
const { dirname, relative, resolve } = require("node:path");
const { preProcessFile } = require("typescript");
const js = require("@eslint/js");
const globals = require("globals");
const ts = require("typescript-eslint");

/** What each folder may import, beside itself. docs/architecture.md gives the reasons. */
const MAY_IMPORT = {
  "core/config": [],
  "core/plan": ["core/config"],
  "core/inspect": ["core/config", "core/plan"],
  "core/steps": ["core/config", "core/plan", "core/inspect"],
  "core/supply": ["core/config", "core/plan", "core/inspect", "core/steps"],
  components: ["core"],
  stacks: ["core", "components"],
  lab: ["core", "components"],
  cli: ["core", "components", "stacks"],
};
/** These load the lab, and only once a stack or a command asks for it. */
const LOAD_THE_LAB = ["cli/load-lab.ts", "stacks/providers.ts"];
const BARRED_PACKAGES = { core: /^@pulumi\//, "core/plan": /^(node:)?(fs|net|child_process|https?|dns)\b|^ssh2$/ };
const isIn = (path, folder) => path === folder || path.startsWith(`${folder}/`);

const imports = new Map();

/** The project's TypeScript files that a file imports or requires, be it only for their types. */
function importsOf(file) {
  if (!imports.has(file)) {
    const names = preProcessFile(readFileSync(file, "utf8"), true, true).importedFiles.map(({ fileName }) => fileName);
    const paths = names.filter((name) => name.startsWith(".")).map((name) => resolve(dirname(file), name));
    imports.set(
      file,
      paths.flatMap((path) => [`${path}.ts`, `${path}/index.ts`].find(existsSync) ?? []),
    );
  }
  return imports.get(file);
}

const noCircles = {
  create: (context) => ({
    Program(node) {
      const chains = new Map(importsOf(context.filename).map((file) => [file, [file]]));
      for (const [file, chain] of chains) {
        for (const next of importsOf(file)) if (!chains.has(next)) chains.set(next, [...chain, next]);
      }
      const circle = chains.get(context.filename)?.map((file) => relative(__dirname, file));
      if (circle) context.report({ node, message: `It imports itself, by way of ${circle.join(", ")}` });
    },
  }),
};

const importTable = {
  create(context) {
    const file = relative(__dirname, context.filename);
    const own = Object.keys(MAY_IMPORT).find((folder) => isIn(file, folder));
    const check = (source) => {
      if (own === undefined || typeof source?.value !== "string") return;
      const target = relative(__dirname, resolve(dirname(context.filename), source.value));
      const isAllowed = source.value.startsWith(".")
        ? [
            own,
            "core/package",
            "core/memoize",
            ...MAY_IMPORT[own],
            ...(LOAD_THE_LAB.includes(file) ? ["lab"] : []),
          ].some((folder) => isIn(target, folder))
        : !Object.entries(BARRED_PACKAGES).some(([folder, barred]) => isIn(file, folder) && barred.test(source.value));
      if (!isAllowed) context.report({ node: source, message: `${own} may not import ${source.value}` });
    };
    return {
      "ImportDeclaration, ImportExpression, ExportAllDeclaration, ExportNamedDeclaration": (node) => check(node.source),
      "CallExpression[callee.name='require']": (node) => check(node.arguments[0]),
    };
  },
};

module.exports = [
  { ignores: ["dist"] },
  js.configs.recommended,
  ...ts.configs.recommended.map((config) => ({ ...config, files: ["**/*.ts"] })),
  { languageOptions: { globals: { ...globals.node, ...globals.jest } } },
  {
    files: ["**/*.ts"],
    plugins: { slipway: { rules: { "import-table": importTable, "no-circles": noCircles } } },
    rules: {
      "slipway/import-table": "error",
      "slipway/no-circles": "error",
      "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }],
    },
  },
  {
    files: ["**/*.ts"],
    ignores: ["tests/**"],
    rules: { "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }] },
  },
];
