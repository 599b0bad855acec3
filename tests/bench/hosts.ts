/** Stands in for any number of bare hosts: one SSH server that gives their facts, and takes every other command at once. */
import { Server, utils } from "ssh2";

const factsOf = (address) =>
  [
    ...[
      `time ${Date.now() / 1000}`,
      "os debian 12",
      "architecture x86_64",
      `machine-id ${address}`,
      "cpus 4",
      "memory 8000",
    ],
    ...["disk 50000", "systemd", "cgroup 2", `address ${address}`, "resolver 192.0.2.1", "end"],
  ]
    .map((fact) => `@slipway ${fact}\n`)
    .join("");

// A connection to a local address comes from that address, which so tells the hosts apart.
new Server({ hostKeys: [utils.generateKeyPairSync("ecdsa", { bits: 256 }).private] }, (client, { ip }) => {
  client.setNoDelay(true);
  client.on("error", () => {}).on("authentication", (attempt) => attempt.accept());
  client.on("session", (accept) =>
    accept().on("exec", (start, _, { command }) => {
      const channel = start();
      channel.resume().on("end", () => {
        if (!command.includes("step=")) channel.write(factsOf(ip));
        channel.exit(0);
        channel.end();
      });
    }),
  );
}).listen(22, "0.0.0.0", () => console.log("listening"));
