import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { IMAGE, eventually, webPod } from "../../support/bench";
import { failedUp, refusedPreview, rolledBack } from "../../support/edits";
import { ADDRESS } from "../../support/layouts";
import { needing } from "../../support/needs";
import { GATEWAY, openPlainCluster } from "../../support/operators";
import { refused, succeed } from "../../support/project";
import { expectNoSecrets, secureValue, textUnder } from "../../support/secrets";

const AWKWARD = `it's "quoted" $(id) \`id\` %n \\ é\n`;
const TOKEN = "a-token-of-the-users-own";
const SERVICE = "[Service]\nType=exec\nExecStart=/bin/bash -c '. /etc/echo.conf && exec sleep infinity'\n";
const RUNTIME = '#!/bin/sh\necho used >>/var/log/own-runtime\nexec /usr/local/bin/runc "$@"\n';
const PLUGIN = "io.containerd.cri.v1.runtime";

const echoing = (text) => ({ path: "/etc/echo.conf", text, restart: "echo" });
const tokens = (text) => ({ path: "/etc/kubernetes/tokens.csv", text });

for (const method of process.env.SLIPWAY_METHOD?.split(",") ?? ["binary", "kubeadm"]) {
  needing("root")(`the user's own settings under ${method}`, () => {
    let bench, plain, files;
    const kubectl = (words) => bench.kubectl(...words.split(" "));
    const on = (name, script) => bench.on(ADDRESS[name], script);
    const whoIs = (token) =>
      on(
        "m1",
        `curl -sk -H 'Authorization: Bearer ${token}' -o /dev/null -w '%{http_code}' https://127.0.0.1:6443/api`,
      );
    const secure = (text) =>
      secureValue(
        text,
        parse(readFileSync(bench.path(bench.stackFile), "utf8")).encryptionsalt,
        bench.env.PULUMI_CONFIG_PASSPHRASE,
      );
    const onHosts = (own) => ({ "slipway:host": own });
    const fromPod = (url, ...more) =>
      bench.kubectl("exec", "scraper", "--", "timeout", "5", "wget", "-qO-", ...more, url);
    const gateIs = (gate) => new RegExp(`kubernetes_feature_enabled\\{name="${gate}"[^}]*\\} 0`);
    const surveys = () =>
      Promise.all(
        ["m1", "w1"].map(async (name) =>
          (await bench.survey(ADDRESS[name])).filter((line) => /^\/(etc|opt|usr\/local)/.test(line)),
        ),
      );

    function allSettings() {
      files = [
        { path: "/etc/motd", source: "motd.txt", mode: "644" },
        { path: "/opt/own/runtime", text: RUNTIME, mode: 755, restart: "containerd" },
        { path: "/etc/systemd/system/echo.service", text: SERVICE, mode: "644" },
        echoing("true"),
        tokens(secure(`${TOKEN},robot,1\n`)),
      ];
      return {
        ...onHosts({ files, packages: "jq", sysctls: { "net.ipv4.tcp_keepalive_time": 601 } }),
        "slipway:hosts": {
          w1: { sysctls: { "net.ipv4.tcp_keepalive_time": "602" }, kubelet: { extraArgs: { "max-pods": 77 } } },
        },
        "slipway:etcd": { extraArgs: { "quota-backend-bytes": "8589934592" } },
        "slipway:containerd": {
          config: { plugins: { [PLUGIN]: { max_container_log_line_size: 100 } } },
          runtimes: { own: { binary: "/opt/own/runtime" } },
        },
        "slipway:kubernetes": {
          featureGates: { ContextualLogging: false },
          exposeMetrics: true,
          flannel: { mtu: 1300 },
          dns: { replicas: 1, zones: { "corp.example": `${GATEWAY}:5353` } },
          kubeProxy: { config: { nodePortAddresses: "10.6.0.0/24", iptables: { minSyncPeriod: "3s" } } },
          apiServer: {
            extraArgs: {
              "token-auth-file": "/etc/kubernetes/tokens.csv",
              "service-account-issuer": ["https://first.example", "https://second.example"],
            },
            audit: { policy: { rules: [{ level: "request", resources: [{ group: "", resources: ["configmaps"] }] }] } },
            admissionConfig: { podSecurity: { enforce: "baseline", exemptNamespaces: "trusted" } },
          },
        },
      };
    }

    let before;
    beforeAll(async () => {
      bench = await openPlainCluster(["m1", "w1"], { method });
      bench.write("motd.txt", `\uFEFF${AWKWARD.replace("\n", "\r\n")}`);
      await on("w1", "echo original >/etc/motd");
      await succeed(bench.up());
      bench.configure((config) => (plain = config));
      before = await surveys();
    });
    afterAll(() => bench.close());

    test("the plan names each, one run applies them all, and the next preview is empty", async () => {
      bench.configure(allSettings());
      const said = await succeed(bench.up());
      expect(said).toMatch(/w1 +set .*package jq is added; sysctl net.ipv4.tcp_keepalive_time \(not set\) -> 602/);
      expect(said).toMatch(/restart etcd .*--quota-backend-bytes \(not set\) -> 8589934592/);
      expect(said).toMatch(/restart containerd .*\/opt\/own\/runtime is added/);
      expect(said).toMatch(/restart echo +\/etc\/echo.conf is added/);
      await bench.expectNoChanges();
      await bench.verify();
    });

    test("a host has its files, package and sysctl, and a secure file is nowhere in plain", async () => {
      expect(await on("w1", "stat -c %a /etc/motd /etc/echo.conf /opt/own/runtime; cat /etc/motd")).toBe(
        `644\n600\n755\n${AWKWARD.trim()}`,
      );
      expect(await on("w1", "systemctl is-active echo; jq -n 1+1; sysctl -n net.ipv4.tcp_keepalive_time")).toBe(
        "active\n2\n602",
      );
      expect(await on("m1", "sysctl -n net.ipv4.tcp_keepalive_time")).toBe("601");
      expect([await whoIs(TOKEN), await whoIs("another")]).toEqual(["200", "401"]);
      expectNoSecrets(textUnder(bench.place.path("state")) + textUnder(bench.path("state")) + bench.transcript, [
        TOKEN,
      ]);
    });

    test("the API server audits, admits and issues as it was told", async () => {
      await kubectl("create configmap audited --from-literal=body=in-the-log");
      await eventually(() => on("m1", "grep -q in-the-log /var/log/kubernetes/audit.log"));
      const onHost = (namespace) => ({
        ...webPod("on-host", { hostNetwork: true }),
        metadata: { name: "on-host", namespace },
      });
      expect(await refused(bench.apply(onHost("default")))).toContain('violates PodSecurity "baseline');
      await kubectl("create namespace trusted");
      await eventually(() => succeed(bench.apply(onHost("trusted"))));
      await kubectl("delete namespace trusted --wait=false");
      const claims = (await kubectl("create token default")).split(".")[1];
      expect(JSON.parse(Buffer.from(claims, "base64url").toString()).iss).toBe("https://first.example");
      expect(await on("m1", "pgrep -a kube-apiserver")).toMatch(
        /issuer=https:\/\/first.example .*issuer=https:\/\/second.example/,
      );
    });

    test("pods get the runtime, the log limit, the MTU and the zone", async () => {
      const answer = `require("dgram").createSocket("udp4").on("message", function (ask, from) {
        const end = ask.indexOf(0, 12) + 5;
        const record = Buffer.from("c00c000100010000001e0004c0000263", "hex");
        this.send(Buffer.concat([ask.subarray(0, 2), Buffer.from("81800001000100000000", "hex"), ask.subarray(12, end), record]), from.port, from.address);
      }).bind(5353, () => console.log("up"))`;
      await bench.serve(["node", "-e", answer]);
      const command = ["sh", "-c", `echo ${"x".repeat(150)}; exec sleep 3600`];
      await succeed(
        bench.apply(
          webPod("scraper", {
            nodeName: "w1",
            runtimeClassName: "own",
            containers: [{ name: "web", image: IMAGE, command }],
          }),
        ),
      );
      await kubectl("wait --for=condition=Ready pod/scraper --timeout=90s");
      await on(
        "w1",
        "grep -q used /var/log/own-runtime; grep -qE ' P x{100}$' /var/log/pods/default_scraper_*/web/0.log",
      );
      expect(await kubectl("exec scraper -- cat /sys/class/net/eth0/mtu")).toBe("1300");
      expect(await on("w1", "cat /sys/class/net/flannel.1/mtu")).toBe("1300");
      await eventually(async () =>
        expect(await kubectl("exec scraper -- nslookup -type=a db.corp.example.")).toContain("192.0.2.99"),
      );
      expect(await kubectl("get deployment coredns -n kube-system -o jsonpath={.spec.replicas}")).toBe("1");
      expect(await kubectl("get nodes -o jsonpath={..capacity.pods}")).toBe("110 77");
    });

    test("a pod reads the metrics, of which those with a login need one, and every program has the gate", async () => {
      const targets = await kubectl(
        "get endpointslices -n kube-system -l slipway/addon=exposed-metrics -o jsonpath={..addresses[0]}",
      );
      expect(targets.split(" ")).toEqual([ADDRESS.m1, ADDRESS.m1, ADDRESS.m1, ADDRESS.w1, ADDRESS.m1]);
      expect(await fromPod(`http://${ADDRESS.m1}:2381/metrics`)).toContain(
        "etcd_server_quota_backend_bytes 8.589934592e+09",
      );
      await refused(bench.run(["curl", "-sSf", "-d", '{"key":"Lw=="}', `http://${ADDRESS.m1}:2381/v3/kv/range`]));
      expect(await fromPod(`http://${ADDRESS.m1}:10249/metrics`)).toMatch(gateIs("ContextualLogging"));
      expect(await fromPod(`http://${ADDRESS.m1}:10249/configz`)).toMatch(/"MinSyncPeriod":"3s"/i);

      await kubectl("create serviceaccount prometheus");
      await kubectl(
        "create clusterrolebinding prometheus --clusterrole=slipway:metrics-scraper --serviceaccount=default:prometheus",
      );
      const [token, other] = [await kubectl("create token prometheus"), await kubectl("create token default")];
      const scrape = (port, login) =>
        on(
          "w1",
          `curl -sS --cacert /etc/kubernetes/pki/ca.crt -H 'Authorization: Bearer ${login}' https://${ADDRESS.m1}:${port}/metrics`,
        );
      for (const port of [6443, 10257, 10259]) {
        expect(await scrape(port, token)).toMatch(gateIs("ContextualLogging"));
        expect(await scrape(port, other)).toContain("Forbidden");
      }
      expect(await kubectl("get --raw /api/v1/nodes/w1/proxy/metrics")).toMatch(gateIs("ContextualLogging"));
    });

    test("drift is named and repaired, and a new file restarts only its reader", async () => {
      await on("w1", "echo edited >/etc/motd; sysctl -q net.ipv4.tcp_keepalive_time=5; dpkg --remove jq");
      files = [...files.slice(0, -1), tokens(secure("another,robot,1\n"))];
      bench.configure(onHosts({ files }));
      const said = await succeed(bench.up());
      for (const drift of [
        "/etc/motd was changed",
        "the sysctl net.ipv4.tcp_keepalive_time is 5, not 602",
        "the package jq is missing",
      ])
        expect(said).toContain(drift);
      expect(said.match(/ restart \S+/g)).toEqual([" restart kube-apiserver"]);
      expect(await on("w1", "jq -n 1; sysctl -n net.ipv4.tcp_keepalive_time; cat /etc/motd")).toBe(
        `1\n602\n${AWKWARD.trim()}`,
      );
      expect([await whoIs(TOKEN), await whoIs("another")]).toEqual(["401", "200"]);
    });

    const ofKubernetes = (own) => ({ "slipway:kubernetes": own });
    test.each([
      [
        "a file that stops the API server",
        () => onHosts({ files: [...files.slice(0, -1), tokens("no,columns")] }),
        /kube-apiserver does not start with its new settings/,
      ],
      ["a file that stops a service", () => onHosts({ files: files.with(3, echoing("false")) }), rolledBack("host")],
      [
        "a sysctl's bad value",
        () => onHosts({ sysctls: { "net.ipv4.tcp_fin_timeout": 31, "net.ipv4.tcp_syn_retries": 9999 } }),
        /refuses 9999 for net.ipv4.tcp_syn_retries/,
      ],
      ["an unknown package", () => onHosts({ packages: ["jq", "no-such-package"] }), /cannot install no-such-package/],
      [
        "an unknown flag of etcd",
        () => ({ "slipway:etcd": { extraArgs: { "quota-backend-byte": 1 } } }),
        /etcd refuses .*quota-backend-byte/,
      ],
      [
        "flags that stop etcd",
        () => ({ "slipway:etcd": { extraArgs: { "election-timeout": 1 } } }),
        rolledBack("etcd"),
      ],
      [
        "an unknown flag of the kubelet",
        () => ofKubernetes({ kubelet: { extraArgs: { "max-pod": 1 } } }),
        /kubelet refuses its extraArgs.*max-pod/,
      ],
      [
        "a field that stops kube-proxy",
        () => ofKubernetes({ kubeProxy: { config: { nodePortAddresses: "nonsense" } } }),
        rolledBack("kube-proxy"),
      ],
      [
        "an unknown key of containerd",
        () => ({ "slipway:containerd": { config: { plugins: { [PLUGIN]: { enable_selinuks: true } } } } }),
        /containerd refuses .*[^]*enable_selinuks/,
      ],
      [
        "an MTU that the network cannot carry",
        () => ofKubernetes({ flannel: { mtu: 9000 } }),
        /cannot carry slipway:kubernetes.flannel.mtu/,
      ],
    ])("%s is refused or rolled back", async (_, edit, message) => {
      expect(await failedUp(bench, edit())).toMatch(message);
      expect(
        await on("m1", "systemctl is-active echo etcd kube-proxy | xargs; sysctl -n net.ipv4.tcp_fin_timeout"),
      ).toBe("active active active\n60");
      await eventually(async () => expect(await whoIs("another")).toBe("200"));
    });

    test("preview refuses what would change the kernel that a container shares", async () => {
      expect(await refusedPreview(bench, onHosts({ sysctls: { "vm.swappiness": 1 }, ntpServers: GATEWAY }))).toContain(
        "w1: it is a container, so vm.swappiness, ntpServers would change the machine that runs it",
      );
    });

    test("each goes when its key goes", async () => {
      await kubectl("delete pod scraper");
      bench.configure(() => plain);
      expect(await succeed(bench.up())).toMatch(/package jq goes; sysctl net.ipv4.tcp_keepalive_time goes/);
      await bench.expectNoChanges();
      expect(
        await on(
          "w1",
          "cat /etc/motd; sysctl -n net.ipv4.tcp_keepalive_time; command -v jq || cat /sys/class/net/flannel.1/mtu",
        ),
      ).toBe("original\n7200\n1450");
      const isLeft = (line, host) => !before[host].includes(line) && !/^\/opt\/own$|issuer|repeated/.test(line);
      expect((await surveys()).flatMap((now, host) => now.filter((line) => isLeft(line, host)))).toEqual([]);
      expect(await whoIs("another")).toBe("401");
      expect(
        await kubectl("get runtimeclasses,endpointslices,services -A -l slipway/addon,slipway/addon!=coredns -o name"),
      ).toBe("");
      for (const port of [2381, 10249, 10257, 10259])
        await refused(bench.run(["bash", "-c", `: </dev/tcp/${ADDRESS.m1}/${port}`]));
      await succeed(bench.apply(webPod("on-host", { hostNetwork: true })));
      expect(await kubectl("get nodes -o jsonpath={..capacity.pods}")).toBe("110 110");
      await bench.verify();
    });
  });
}
