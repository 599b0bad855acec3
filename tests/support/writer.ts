import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { parse } from "yaml";
import { eventually } from "./bench";
import { attempt, launch, succeed } from "./project";

/** Starts a client that writes without pause, from the lab's network or from that of the machine at `from`. */
export async function startWriter(bench, server, from?) {
  const { clusters, users } = parse(await bench.kubectl("config", "view", "--raw"));
  const decode = (text) => Buffer.from(text, "base64").toString();
  const prefix = `w${randomBytes(3).toString("hex")}`;
  const WRITER = JSON.stringify({
    server,
    prefix,
    ca: decode(clusters[0].cluster["certificate-authority-data"]),
    cert: decode(users[0].user["client-certificate-data"]),
    key: decode(users[0].user["client-key-data"]),
  });
  const runc = from && bench.machine(from).exec().slice(0, 3);
  const network = from
    ? `/proc/${JSON.parse(await succeed(attempt([...runc, "state", "machine"]))).pid}/ns/net`
    : bench.place.network;
  const command = ["nsenter", `--net=${network}`, "node", join(__dirname, "write-forever.js")];
  const { child, result, done } = launch(command, { env: { ...process.env, WRITER } });
  bench.started.push(child);
  const acknowledged = () =>
    [...result.stdout.matchAll(/^(\d+) (\S+)\n/gm)].map(([, time, name]) => ({ time: Number(time), name }));
  const writesAgain = () => {
    const since = Date.now();
    return eventually(() => expect(acknowledged().filter(({ time }) => time > since).length).toBeGreaterThan(3));
  };
  await writesAgain();
  return {
    /** Proves that no acknowledged write is lost, and gives the longest pause in seconds. */
    async stop() {
      await writesAgain();
      child.kill();
      await done;
      const writes = acknowledged();
      const listed = await eventually(() => bench.kubectl("get", "configmaps", "-l", `writer=${prefix}`, "-o", "name"));
      const stored = new Set(listed.split("\n"));
      expect(writes.filter(({ name }) => !stored.has(`configmap/${name}`))).toEqual([]);
      return Math.max(...writes.slice(1).map(({ time }, index) => time - writes[index].time)) / 1000;
    },
  };
}
