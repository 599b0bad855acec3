const project = (name) => ({
  displayName: name,
  testMatch: [`<rootDir>/tests/${name}/**/*.test.ts`],
  transform: { "\\.ts$": ["@swc/jest", { jsc: { target: "es2022" } }] },
  setupFilesAfterEnv: ["<rootDir>/tests/support/setup.ts"],
});

module.exports = { projects: ["unit", "engine", "lab", "soak", "conformance"].map(project) };
