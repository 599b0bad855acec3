// Adds up jest's results. A run that failed outside any test, as lint may, counts as one failure.
const { existsSync, readFileSync } = require("node:fs");

let [passed, failed] = [0, 0];
for (const run of process.argv.slice(2)) {
  const { numPassedTests = 0, numTotalTests = 0 } = existsSync(`${run}.json`) ? require(`${run}.json`) : {};
  const isSound = numTotalTests > 0 && readFileSync(`${run}.code`, "utf8").trim() === "0";
  passed += numPassedTests;
  failed += Math.max(numTotalTests - numPassedTests, isSound ? 0 : 1);
}
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed === 0 ? 0 : 1;
