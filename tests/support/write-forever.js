// Creates ConfigMaps, one after the other, and prints the time and name of each that the API acknowledges.
const { readFileSync } = require("node:fs");
const { Agent, request } = require("node:https");
const { setTimeout: sleep } = require("node:timers/promises");
const { parse } = require("yaml");

const [givenServer, prefix, kubeconfig] = process.argv.slice(2);
let server;

/** Read again after a failure, as a person would after a rotation. */
function logIn() {
  const { clusters, users } = parse(readFileSync(kubeconfig, "utf8"));
  server = givenServer || clusters[0].cluster.server;
  const decode = (text) => Buffer.from(text, "base64");
  return new Agent({
    keepAlive: true,
    ca: decode(clusters[0].cluster["certificate-authority-data"]),
    cert: decode(users[0].user["client-certificate-data"]),
    key: decode(users[0].user["client-key-data"]),
  });
}
let agent = logIn();

function write(name) {
  return new Promise((resolve) => {
    const options = {
      agent,
      method: "POST",
      signal: AbortSignal.timeout(2000),
      headers: { "content-type": "application/json" },
    };
    request(`${server}/api/v1/namespaces/default/configmaps`, options, (response) => {
      response.resume().on("close", () => resolve(response.statusCode === 201));
    })
      .on("error", () => resolve(false))
      .end(JSON.stringify({ metadata: { name, labels: { writer: prefix } } }));
  });
}

(async () => {
  for (let count = 0; ; count++) {
    if (await write(`${prefix}-${count}`)) console.log(Date.now(), `${prefix}-${count}`);
    else agent = logIn();
    await sleep(150);
  }
})();
