// Adds up jest's results. A run that failed outside any test, as lint may, counts as one failure.
const { existsSync, readFileSync } = require("node:fs");
const { basename } = require("node:path");
const { stripVTControlCharacters } = require("node:util");

/** The log is an hour long, so its end repeats each file's first failure. The later ones mostly follow from it. */
function repeatFailure({ name, message, assertionResults }) {
  const [first, ...more] = assertionResults.filter(({ status }) => status === "failed");
  const lines = stripVTControlCharacters(first?.failureMessages[0] ?? message)
    .split("\n")
    .filter((line) => line.trim() && !/^\s+at /.test(line));
  const errors = lines.filter((line) => /error|slipway: /i.test(line));
  console.log(`${basename(name)} failed at "${first?.title ?? "its start"}", and in ${more.length} more tests:`);
  for (const line of new Set([...lines.slice(0, 4), ...errors.slice(-4)])) console.log(`  ${line.slice(0, 200)}`);
}

let [passed, failed] = [0, 0];
for (const run of process.argv.slice(2)) {
  const results = existsSync(`${run}.json`) ? require(`${run}.json`) : {};
  const { numPassedTests = 0, numTotalTests = 0, testResults = [] } = results;
  const isSound = numTotalTests > 0 && readFileSync(`${run}.code`, "utf8").trim() === "0";
  testResults.filter(({ status }) => status === "failed").forEach(repeatFailure);
  passed += numPassedTests;
  failed += Math.max(numTotalTests - numPassedTests, isSound ? 0 : 1);
}
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed === 0 ? 0 : 1;
