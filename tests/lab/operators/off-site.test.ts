import { mkdirSync, readFileSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { conda } from "../../../lab/supply/registries";
import { eventually } from "../../support/bench";
import { failedUp } from "../../support/edits";
import { ADDRESS, makeHosts, methodOr, statusOf } from "../../support/layouts";
import { needing } from "../../support/needs";
import { GATEWAY, makeCertificate, openPlainCluster } from "../../support/operators";
import { refused, succeed } from "../../support/project";
import { HOST_SECRETS, expectNoSecrets, textUnder } from "../../support/secrets";

const [KEY_ID, SECRET_KEY, PASSPHRASE] = ["dummy", "dummy/secret+key", "the one passphrase"];
const ENDPOINT = `https://${GATEWAY}:9000`;

needing("root")("backups in an S3 store", () => {
  let bench, clusterId;
  const ofStore = (s3) => ({ "slipway:etcd": { backup: { s3 } } });
  const stored = (...names) => bench.path("store/backups/site/one", clusterId, ...names);
  const problems = async () => (await statusOf(bench)).problems;
  const takeSnapshot = () => bench.on(ADDRESS.m1, "sleep 1; systemctl start slipway-snapshot.service");

  beforeAll(async () => {
    bench = await openPlainCluster(["m1", "w1"], { method: methodOr("binary") });
    Object.assign(bench.env, { SLIPWAY_BACKUP_PASSPHRASE: PASSPHRASE, AWS_EC2_METADATA_DISABLED: "true" });
    const ca = await makeCertificate(bench);
    mkdirSync(bench.path("store/backups"), { recursive: true });
    const options = [
      "--addr=:9000",
      `--auth-key=${KEY_ID},${SECRET_KEY}`,
      "--cert=tls.crt",
      "--key=tls.key",
      "--dir-cache-time=500ms",
    ];
    await bench.serve([
      join(await conda("1.73.3", "rclone"), "rclone"),
      "--config=/dev/null",
      "serve",
      "s3",
      ...options,
      "store",
    ]);
    bench.configure(
      ofStore({
        endpoint: ENDPOINT,
        bucket: "backups",
        prefix: "/site/one",
        accessKeyId: KEY_ID,
        secretAccessKey: SECRET_KEY,
        ca,
        keep: 2,
      }),
    );
    await succeed(bench.up());
    [clusterId] = readdirSync(bench.path("store/backups/site/one"));
  });
  afterAll(() => bench.close());

  test("the first run leaves a copy of the state, and an unchanged one leaves none", async () => {
    expect(readdirSync(stored("state"))).toEqual([expect.stringMatching(/-g1-\w+\.slipway-backup$/)]);
    await bench.expectNoChanges();
    expect(await problems()).toEqual([]);
  });

  test("a wrong key is refused by the host, which keeps the one that works", async () => {
    expect(await failedUp(bench, ofStore({ secretAccessKey: "a-wrong-key" }))).toMatch(
      /m1: the store at \S+ did not take a PUT.*Correct slipway:etcd.backup.s3/,
    );
    await takeSnapshot();
  });

  test("each snapshot is sent encrypted, the oldest go, and no host holds the passphrase", async () => {
    await bench.kubectl("create", "configmap", "kept", "--from-literal=word=plain-in-etcd");
    await bench.kubectl("create", "secret", "generic", "kept", "--from-literal=word=hidden");
    await takeSnapshot();
    await takeSnapshot();
    const names = readdirSync(stored("snapshots"));
    const local = await bench.on(ADDRESS.m1, "ls /var/backups/slipway | sed 's/scheduled-//; s/.db/-m1.db.enc/'");
    expect(names).toEqual(local.split("\n").slice(-2));
    const secrets = (await bench.on(ADDRESS.m1, HOST_SECRETS)).split("\n");
    expectNoSecrets(textUnder(bench.path("store")), [...secrets, "plain-in-etcd", SECRET_KEY]);
    expectNoSecrets(bench.transcript + (await bench.on(ADDRESS.m1, "journalctl")), [SECRET_KEY, PASSPHRASE]);
    await bench.on(ADDRESS.m1, `! grep -rqF '${PASSPHRASE}' /etc /var/lib/slipway`);
    const list = await succeed(bench.slipway("backup", "--list"));
    expect(list).toMatch(
      new RegExp(
        `the state, with CAs of generation 1[^]* m1 +/var/backups/slipway/scheduled-[^]* backups +s3:${names[1]}`,
      ),
    );
  });

  test("status fails while the copy is missing or older than the keys, or a snapshot cannot be sent", async () => {
    const [copy] = readdirSync(stored("state"));
    renameSync(stored("state", copy), stored("state", copy.replace("-g1-", "-g0-")));
    expect((await problems()).join()).toMatch(/^the S3 store: its copy of the state, of \S+, is older than the keys$/);
    rmSync(stored("state"), { recursive: true });
    expect((await problems()).join()).toMatch(/^the S3 store: it has no copy of the state/);
    expect(await succeed(bench.up())).toMatch(/snapshot state +an encrypted copy goes to the bucket backups/);

    const yesterday =
      "touch -d '-25 hours' /var/lib/slipway/last-upload /etc/etcd/s3.env /etc/systemd/system/slipway-snapshot.timer";
    await bench.on(
      ADDRESS.m1,
      `iptables -I OUTPUT -p tcp --dport 9000 -j REJECT; ${yesterday}; ! systemctl start slipway-snapshot.service`,
    );
    const { findings } = await statusOf(bench);
    expect(findings).toMatchObject([
      {
        where: "m1",
        what: "its snapshot for the S3 store is overdue",
        cause: expect.stringContaining("Failed to connect"),
      },
    ]);
    await bench.on(ADDRESS.m1, "iptables -D OUTPUT -p tcp --dport 9000 -j REJECT");
    await takeSnapshot();
    expect(await problems()).toEqual([]);
  });

  test("a snapshot that was changed in the store is refused", async () => {
    const [name] = readdirSync(stored("snapshots"));
    const bytes = readFileSync(stored("snapshots", name));
    bytes[100] ^= 1;
    writeFileSync(stored("snapshots", name), bytes);
    expect(await refused(bench.slipway("restore", `s3:${name}`, "--yes"))).toContain("it is damaged");
  });

  test("with every host, the state and the stack file lost, the store and its passphrase bring it all back", async () => {
    await Promise.all(["m1", "w1"].map((name) => bench.machine(ADDRESS[name]).remove()));
    await makeHosts(bench, "m1", "w1");
    const state = bench.place.path("state");
    for (const path of [state, bench.env.PULUMI_HOME, bench.path(bench.stackFile)]) rmSync(path, { recursive: true });
    mkdirSync(state);
    Object.assign(bench.env, {
      PULUMI_CONFIG_PASSPHRASE: "a new one",
      AWS_ACCESS_KEY_ID: KEY_ID,
      AWS_SECRET_ACCESS_KEY: SECRET_KEY,
    });

    await succeed(bench.slipway("adopt", "s3://backups/site/one", "--endpoint", ENDPOINT, "--ca-file", "tls.crt"));
    expectNoSecrets(readFileSync(bench.path(bench.stackFile), "utf8") + textUnder(state), [SECRET_KEY]);
    await succeed(bench.slipway("restore", "s3:latest", "--yes"));
    await succeed(bench.up());
    expect(await bench.kubectl("get", "configmap/kept", "secret/kept", "-o", "jsonpath={..word}")).toBe(
      `plain-in-etcd ${btoa("hidden")}`,
    );
    await bench.verify();
    await bench.expectNoChanges();
    await eventually(async () => expect(await problems()).toEqual([]));
  });
});
