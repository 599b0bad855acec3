// Lets require read TypeScript. tsx would also scan every JavaScript file, which doubles the time that Pulumi's SDK takes to load.
const plain = require.extensions[".js"];
require("tsx/cjs");
require.extensions[".js"] = plain;
