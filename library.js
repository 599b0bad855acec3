require("./bin/platform.js");
require("./bin/compile.js");
module.exports = require("./dist/library.js");
