import { readFileSync, realpathSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { parse, stringify } from "yaml";
import { CACHE } from "../../../core/supply/cache";
import { SYSTEM } from "../../../lab/supply/system";
import { LAB_VERSIONS } from "../../../lab/supply/versions";
import { withAddons } from "../../support/addons";
import { GuestBench } from "../../support/guests";
import { timed } from "../../support/guests/cluster";
import { ROOT, needing } from "../../support/needs";
import { attempt, copyCheckout, refused, succeed } from "../../support/project";

const LAPTOP = "10.8.0.30";
const NVM = "/home/debian/.nvm/bin";

needing("root")("npm start on a laptop: cgroup v2, no module loaded, 128 inotify instances, and Node from nvm", () => {
  let bench;
  const asUser = (command, options = {}) => bench.ssh(LAPTOP, `PATH=${NVM}:$PATH; cd slipway; ${command}`, options);
  const kernel = () =>
    bench.on(LAPTOP, "sysctl -en fs.inotify.max_user_instances net.bridge.bridge-nf-call-iptables | xargs");

  beforeAll(async () => {
    bench = await GuestBench.open([withAddons(LAB_VERSIONS, {})]);
    await bench.makeGuests({ laptop: LAPTOP }, "mem=6G");
    await copyCheckout(bench.path("clone"));
    const file = bench.path("clone/Pulumi.dev.yaml");
    const stack = parse(readFileSync(file, "utf8"));
    stack.config["slipway:hosts"] = { control: { address: "10.77.0.10", roles: ["control-plane", "worker"] } };
    writeFileSync(file, stringify(stack));
    const npm = realpathSync(await succeed(attempt(["bash", "-c", "command -v npm"])));
    // The guest has no route out, so it is given what npm start would download, from this machine's folders.
    await bench.on(
      LAPTOP,
      `share() { mkdir -p "$2" && mount -t hostfs -o "ro,hostfs=$1" none "$2"; }
      share ${bench.path("clone")} /mnt/clone && cp -r /mnt/clone /home/debian/slipway && chown -R debian: /home/debian/slipway
      share ${realpathSync(join(ROOT, "node_modules"))} /home/debian/slipway/node_modules
      share ${dirname(realpathSync(process.execPath))} /mnt/node
      share ${dirname(dirname(npm))} /mnt/npm
      mkdir -p ${NVM} && cp /mnt/node/node ${NVM} && ln -s /mnt/npm/bin/npm-cli.js ${NVM}/npm && ln -s /mnt/npm/bin/npx-cli.js ${NVM}/npx
      share ${CACHE} /mnt/cache && mkdir -p /root/.cache/slipway
      ln -s /mnt/cache/{registries,releases} /root/.cache/slipway && cp -a /mnt/cache/${basename(SYSTEM)} /root/.cache/slipway
      # User-Mode Linux takes one of its host's 65,530 mappings for each scattered page, and stalls when they run out.
      # So Node's heap is kept small.
      printf '%s\\n' NODE_OPTIONS=--max-semi-space-size=1 MALLOC_ARENA_MAX=1 >>/etc/environment
      sysctl -q fs.inotify.max_user_instances=128`,
    );
  });
  afterAll(() => bench.close());

  test("without root it says how sudo keeps nvm's Node", async () => {
    expect(await refused(asUser("npm start"))).toContain('sudo env "PATH=$PATH"');
  });

  test("with nobody to ask it changes nothing, and gives the commands", async () => {
    expect(await refused(asUser('sudo env "PATH=$PATH" npm start'))).toContain("Run sudo modprobe br_netfilter");
    expect(await kernel()).toBe("128");
  });

  test("what it compiles under sudo stays the user's", async () => {
    await succeed(asUser('rm -r dist/core/plan && sudo env "PATH=$PATH" node bin/compile.js'));
    expect(await succeed(asUser("test -e dist/core/plan/index.js && find dist ! -user debian"))).toBe("");
  });

  test("on a terminal it asks, and ends with a passing verify", async () => {
    const start = asUser('sudo env "PATH=$PATH" npm start', { answers: { "Run these now?": "y", "Type yes": "yes" } });
    const said = await timed("npm start in a guest", start);
    expect(said).toContain("Run these now?");
    expect(said).toMatch(/ok +DNS[^]*ok +a NetworkPolicy blocks it/);
    expect(await kernel()).toBe("8192 0");

    const [shell, down] = said.match(/sudo env .* lab \w+/g);
    expect(await succeed(asUser(`${shell} -- kubectl get nodes`))).toMatch(/control +Ready/);
    expect(await bench.on(LAPTOP, "ls -d /sys/fs/cgroup/slipway-*")).toMatch(/^\S+$/);
    await succeed(asUser(down));
    expect(await bench.on(LAPTOP, "find /sys/fs/cgroup -name 'slipway-*'")).toBe("");
  });
});
