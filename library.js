require("./bin/typescript.js");
module.exports = require("./library.ts");
