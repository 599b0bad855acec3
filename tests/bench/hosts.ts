/**
 * Stands in for any number of hosts: one SSH server that takes every command at once. A host is bare until it is claimed,
 * and from then on reports the steps that it was given, as a healthy member of its cluster would.
 */
import { execSync } from "node:child_process";
import { Server, utils } from "ssh2";

const certificate = /CERTIFICATE-----([^-]+)/
  .exec(
    execSync(
      "openssl req -x509 -newkey ed25519 -nodes -subj /CN=any -days 300 -keyout /dev/null 2>/dev/null",
    ).toString(),
  )[1]
  .replace(/\s/g, "");
const hosts = new Map();

function remember(address, given) {
  const host = hosts.get(address) ?? { address, steps: new Map() };
  hosts.set(address, host);
  let step;
  for (const [, key, value] of given.matchAll(
    /^ *'(step|part|cluster|node|(?:secret-)?(?:revision|digest))=([^ ']*)/gm,
  )) {
    if (key === "step" || key === "part") step = value;
    else if (["cluster", "node"].includes(key)) host[key] = value;
    else host.steps.set(step, { ...host.steps.get(step), [key]: value });
  }
}

function liveFacts({ cluster, node, steps }) {
  const having = (step) => [...hosts.values()].filter((each) => each.cluster === cluster && each.steps.has(step));
  const ofKubelet = ["client", "server"].map(
    (use) => `certificate /var/lib/kubelet/pki/kubelet-${use}-current.pem ${certificate}`,
  );
  return [
    ...["ownerFile format=1", `ownerFile cluster=${cluster}`, `ownerFile node=${node}`],
    ...[...steps].flatMap(([name, record]) => [
      `begun ${name}`,
      ...Object.entries(record).map((pair) => `step ${name} ${pair.join(" ")}`),
    ]),
    ...(steps.has("kubelet") ? ["reaches-api", ...ofKubelet] : []),
    ...(steps.has("etcd")
      ? ["etcd-data", ...having("etcd").map((each) => `member ${each.address} 0 false ${each.node}`)]
      : []),
    ...(steps.has("control-plane")
      ? ["api", ...having("kubelet").map((each) => `node ${each.node} v1.34.3 ready slipway/taints`)]
      : []),
  ];
}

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
    ...["disk 50000", "systemd", "cgroup 2", `address ${address}`, "resolver 192.0.2.1"],
    ...(hosts.has(address) ? liveFacts(hosts.get(address)) : []),
    "end",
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
      const chunks = [];
      channel
        .on("data", (chunk) => chunks.push(chunk))
        .on("end", () => {
          if (!command.includes("step=")) channel.write(factsOf(ip));
          else remember(ip, command.includes("step=claim") ? command : `${command}\n${Buffer.concat(chunks)}`);
          channel.exit(0);
          channel.end();
        });
    }),
  );
}).listen(22, "0.0.0.0", () => console.log("listening"));
