import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { eventually, report } from "./bench";
import { launch } from "./project";

/**
 * Starts a client that writes without pause.
 * @param server If it is empty, the client goes where its kubeconfig says.
 * @param from The machine in whose network it runs, if not in the lab's own.
 * @param loginOf The control plane whose admin.conf it follows, if not the stack's kubeconfig.
 */
export async function startWriter(bench, server, { from = undefined, loginOf = undefined } = {}) {
  const prefix = `w${randomBytes(3).toString("hex")}`;
  const kubeconfig = loginOf
    ? `/proc/${await bench.pidOf(loginOf)}/root/etc/kubernetes/admin.conf`
    : bench.write(prefix, await bench.kubectl("config", "view", "--raw"));
  const network = from ? `/proc/${await bench.pidOf(from)}/ns/net` : bench.place.network;
  const script = join(__dirname, "write-forever.js");
  const { child, result, done } = launch(["nsenter", `--net=${network}`, "node", script, server, prefix, kubeconfig]);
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
      // The API server ends a request after a minute, which is too short to delete the writes of a long run.
      const written = `/api/v1/namespaces/default/configmaps?labelSelector=writer=${prefix}`;
      await eventually(() => bench.kubectl("delete", "--raw", written), 600);
      return Math.max(...writes.slice(1).map(({ time }, index) => time - writes[index].time)) / 1000;
    },
  };
}

/** Does the work while a client writes, and holds its longest pause to a limit. */
export async function whileWriting(bench, { server, what, limit, ...options }, work) {
  const writer = await startWriter(bench, server, options);
  const began = Date.now();
  await work();
  const seconds = Math.round((Date.now() - began) / 1000);
  const pause = await writer.stop();
  report(`${what} took ${seconds} s, and the longest pause between writes was ${pause} s`);
  expect(pause).toBeLessThan(limit);
}
