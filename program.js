require("./bin/platform.js");
require("./bin/compile.js");
// Pulumi's SDK takes a stack trace for each of its promises, which is a third of a large run's time.
if (!process.env.SLIPWAY_DEBUG) {
  Error.prepareStackTrace = undefined;
  Error.stackTraceLimit = 0;
}
module.exports = require("./dist/index.js");
