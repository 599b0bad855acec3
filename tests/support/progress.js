/** Jest reports a file when it ends, and a scenario's file takes minutes. This reports each test as it ends. */
module.exports = class Progress {
  onTestCaseResult(_, { status, fullName, duration, failureMessages }) {
    console.error([`${status} (${Math.round(duration / 1000)} s): ${fullName}`, ...failureMessages].join("\n"));
  }
};
