import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { Server } from "ssh2";
import { withSession } from "../../core/inspect/ssh";

const hostKeys = [
  generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey.export({ type: "sec1", format: "pem" }),
];

/** Gives the route through a jump host to a host that hangs up at the login, or else at the first command. */
async function hostThatHangsUp(isAtLogin) {
  const host = createServer((socket) =>
    new Server({ hostKeys }, (client) => {
      client.on("error", () => {}).on("authentication", (asked) => (isAtLogin ? socket.end() : asked.accept()));
      client.on("session", (accept) => accept().on("exec", (start) => (start(), socket.end())));
    }).injectSocket(socket),
  );
  const jump = new Server({ hostKeys }, (client) => {
    client.on("error", () => {}).on("authentication", (asked) => asked.accept());
    client.on("tcpip", (accept, _, { destIP, destPort }) => {
      const [near, far] = [accept(), connect(destPort, destIP).on("error", () => {})];
      // OpenSSH passes a hang-up on as the end of the data, and keeps the channel open until the client closes it.
      near
        .pipe(far)
        .on("end", () => near.eof())
        .pipe(near, { end: false });
    });
  });
  await Promise.all([host, jump].map((server) => once(server.listen(0, "127.0.0.1").unref(), "listening")));
  const login = (server) => ({ host: "127.0.0.1", port: server.address().port, user: "ada", password: "none" });
  return { ...login(host), proxy: login(jump) };
}

describe("behind a jump host", () => {
  test("a login fails at once when the host hangs up", async () => {
    const login = withSession(await hostThatHangsUp(true), async () => "in");
    await expect(login).rejects.toThrow("does not answer (the connection was closed)");
  }, 5000);

  test("a command ends with no exit code when the host hangs up", async () => {
    const outcome = await withSession(await hostThatHangsUp(false), (session) => session.run("reboot"));
    expect(outcome).toEqual({ code: undefined, stdout: "", stderr: "" });
  }, 5000);
});
