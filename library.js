require("./bin/platform.js");
require("./bin/typescript.js");
module.exports = require("./library.ts");
