// Creates ConfigMaps, one after the other, and prints the time and name of each that the API acknowledges.
const { Agent, request } = require("node:https");
const { setTimeout: sleep } = require("node:timers/promises");

const { server, prefix, ...tls } = JSON.parse(process.env.WRITER);
const agent = new Agent({ keepAlive: true, ...tls });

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
    await sleep(150);
  }
})();
