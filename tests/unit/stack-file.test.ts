import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Document, isScalar, parse, visit } from "yaml";
import { checkStackFile, masked } from "../../core/config";
import { overlay } from "../../core/config/overlay";
import { jsonSchema } from "../../core/config/json-schema";
import { ROOT, needing, shared } from "../support/needs";
import { SLIPWAY, attempt } from "../support/project";
import { BASE, checkText, clusterOf, problemsOf } from "../support/stacks";

const CLEAN = `config:
  slipway:hosts:
    m: { address: 10.0.0.11, roles: [control-plane] }
    w: { address: 10.0.0.21, count: 2, roles: [worker], taints: [{ key: gpu, value: "true", effect: NoSchedule }] }
  slipway:kubernetes:
    version: "1.34.3"
    method: kubeadm
    endpoint: { port: 6443 }
`;

describe("a file as people save or type it", () => {
  test.each([
    ["CRLF and a BOM", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
    ["lone CRs", CLEAN.replaceAll("\n", "\r")],
    ["a v before the version", CLEAN.replace('"1.34.3"', "v1.34.3")],
    ["a quoted number", CLEAN.replace("6443", '"6443"')],
    ["capitals", CLEAN.replace("kubeadm", "KubeADM").replace(" m:", " M:")],
    ["a no in capitals", `${CLEAN}  slipway:protect: FALSE\n`],
    ["stray spaces", CLEAN.replace("10.0.0.11", '" 10.0.0.11 "')],
    ["other names for roles", CLEAN.replace("[control-plane]", "Master").replace("[worker]", "node")],
    ["a taint as kubectl writes it", CLEAN.replace(/\{ key.*?\}/, '"gpu=true:noschedule"')],
    ["blank values", `${CLEAN}    cni:\n    podSubnet: ""\n  slipway:etcd:\n`],
    ["a merged anchor", `x: &x { method: kubeadm }\n${CLEAN.replace("method: kubeadm", "<<: *x")}`],
    ["another package's keys", `${CLEAN}  aws:region: nowhere\n`],
    [
      "a group spelled out",
      CLEAN.replace(/ {4}w: .*\n/, (line) =>
        [1, 2].map((n) => line.replace("w:", `w-${n}:`).replace("21, count: 2", `2${n}`)).join(""),
      ),
    ],
  ])("%s gives the same cluster", (_, text) => {
    expect(text).not.toBe(CLEAN);
    expect(checkText(text)).toEqual(checkText(CLEAN));
  });

  test.each([
    [
      "a version that YAML cuts",
      CLEAN.replace('"1.34.3"', "1.30"),
      /version: YAML does not read 1.30 as it is written/,
    ],
    [
      "a password that YAML makes a boolean",
      `${CLEAN}  slipway:ssh: { password: True }\n`,
      /password: YAML does not read its value as it is written/,
    ],
    ["a repeated key", `${CLEAN}    method: binary\n`, /:9: the key method is repeated/],
    ["a key outside config", `${CLEAN}slipway:etcd: {}\n`, /slipway:etcd: it is outside config:/],
    ["a no-break space", CLEAN.replace("method: ", "method:\u00a0"), /:7: it has a no-break space/],
    ["UTF-16", Buffer.from(CLEAN, "utf16le"), /Save it as UTF-8/],
  ])("%s is refused with its cause", (_, text, message) => {
    expect(problemsOf(() => checkText(text)).join("\n")).toMatch(message);
  });
});

test("every problem is reported at once, with its key, value and fix, and no secret", () => {
  const problems = problemsOf(() =>
    clusterOf({
      "slipway:ssh": { port: 70000, password: "two\nlines" },
      "slipway:kubernetes": {
        cnii: "flannel",
        serviceSubnet: "10.244.0.0/20",
        scheduler: { extraArgs: { address: "::" } },
      },
    }),
  );
  expect(problems).toEqual([
    "slipway:ssh.port: 70000 is not valid. Use a whole number from 1 to 65535.",
    "slipway:ssh.password: its value is not valid. Write one line of text, in quotes.",
    "slipway:kubernetes.cnii: there is no such key. Write cni, if you meant that.",
    "slipway:kubernetes.serviceSubnet: 10.244.0.0/20 overlaps podSubnet 10.244.0.0/16. Move one of them.",
    "slipway:kubernetes.scheduler.extraArgs.address: Kubernetes dropped --address in 1.24. Use bind-address; the port is TLS only.",
  ]);
});

test("masking hides every secret", () => {
  const cluster = clusterOf({
    "slipway:ssh": { password: "hunter2", sudoPassword: "hunter2", jump: { address: "gate", passphrase: "hunter2" } },
    "slipway:containerd": { registries: { "r.example.com": { username: "me", password: "hunter2" } } },
    "slipway:downloads": { proxy: "http://me:hunter2@proxy" },
  });
  expect(JSON.stringify(cluster)).toContain("hunter2");
  expect(JSON.stringify(masked(cluster))).not.toContain("hunter2");
});

describe("limits", () => {
  const levels = Array.from({ length: 12 }, (_, n) => `l${n + 1}: &l${n + 1} [${Array(9).fill(`*l${n}`)}]\n`).join("");
  test.each([
    ["a file over 1 MB", `${CLEAN}#${"x".repeat(1 << 20)}`, /at most 1 MB/],
    ["1,001 hosts", CLEAN.replace("count: 2", "count: 1000"), /it has 1001 hosts/],
    ["a config over 128 KiB", `${CLEAN}  other:text: ${"x".repeat(132_000)}\n`, /128 KiB/],
    ["aliases of aliases", `l0: &l0 x\n${levels}${CLEAN}  other:bomb: *l12\n`, /128 KiB/],
  ])("%s is refused quickly", (_, text, message) => {
    const began = process.cpuUsage();
    expect(problemsOf(() => checkText(text)).join()).toMatch(message);
    expect(process.cpuUsage(began).user / 1e6).toBeLessThan(3);
  });
});

test.each([
  "Pulumi.dev.yaml",
  ...readdirSync(join(ROOT, "examples"))
    .filter((name) => name.endsWith(".yaml"))
    .map((name) => `examples/${name}`),
])("slipway check --json accepts %s", async (file) => {
  const { code, stdout } = await attempt(["node", SLIPWAY, "check", join(ROOT, file), "--json"]);
  expect(code).toBe(0);
  expect(JSON.parse(stdout).hosts.length).toBeGreaterThan(0);
});

test("the reference names every key", () => {
  const reference = readFileSync(join(ROOT, "docs/stack-file.md"), "utf8");
  const names = new Set();
  JSON.stringify(jsonSchema().properties.config, (key, value) => {
    if (key === "properties") for (const name of Object.keys(value)) names.add(name.replace("slipway:", ""));
    return value;
  });
  expect(names.size).toBeGreaterThan(60);
  expect([...names].filter((name) => !new RegExp(`[\`.:]${name}[\`.]`).test(reference))).toEqual([]);
});

test("every stack file in the manual loads", () => {
  const pages = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)];
  const blocks = pages.flatMap((page) => [
    ...readFileSync(join(ROOT, page), "utf8").matchAll(/```yaml\n(config:[^]*?)```/g),
  ]);
  expect(blocks.length).toBeGreaterThan(3);
  for (const [, text] of blocks) {
    const { config } = parse(text);
    const isWhole = "slipway:hosts" in config || "slipway:externalCluster" in config;
    const whole = JSON.stringify({ config: isWhole ? config : overlay(BASE, config) });
    // A kubeconfig is the one file that a stack file cannot be checked without.
    expect(problemsOf(() => checkText(whole)).filter((problem) => !problem.includes("There is no such file"))).toEqual(
      [],
    );
  }
});

/** Rewrites the values under these keys. */
function retyped(text, keys, change) {
  const document = new Document(parse(text, { merge: true }), { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(position, node, parents) {
      const key = parents.findLast((parent) => isScalar(parent.key))?.key.value;
      if (position !== "key" && keys.test(key)) node.value = change(String(node.value));
    },
  });
  return document.toString();
}

needing("../shared")("the shared stack files", () => {
  const filesIn = (kind) => readdirSync(shared("stacks", kind));
  const NOT_A_PASSWORD = /^(?!password$)/;
  const CHOICES = /^(roles|method|cni|provider|type|mode|distribution|baseDomain|hostname|namespace|install|sha256)$/;

  test.each(filesIn("good"))("%s gives one result, however it is saved or typed", (name) => {
    const text = readFileSync(shared("stacks/good", name), "utf8");
    const resultOf = (variant) => JSON.stringify(masked(checkText(variant))).replace(/slipway-test-\w+/g, "");
    expect(checkStackFile(shared("stacks/good", name)).hosts.length).toBeGreaterThan(0);
    const variants = [
      `\uFEFF${text}`,
      text.replace(/(?<=[a-z]: )(true|false)\b/g, (word) => word.toUpperCase()),
      text.replaceAll("\n", " \r\n"),
      retyped(text, NOT_A_PASSWORD, (value) => ` ${value} `),
      retyped(text, CHOICES, (value) => value.toUpperCase()),
    ];
    for (const variant of variants) expect(resultOf(variant)).toBe(resultOf(text));
  });

  test.each(filesIn("bad"))("%s is refused in the words that it expects", (name) => {
    const [, words] = /^# expect: (.*)/.exec(readFileSync(shared("stacks/bad", name), "utf8"));
    expect(problemsOf(() => checkStackFile(shared("stacks/bad", name))).join()).toContain(words);
  });

  test.each([
    ["host-outside-subnet", /192.168.191.31 is no host address in network.subnet/],
    ["misspelt-key", /there is no such key. Write \w+, if you meant that/],
    ["no-control-plane", /no host has the role control-plane/],
    ["node-port-outside-range", /nodePort: \d+ is outside/],
    ["public-service-network", /serviceNetwork: /],
    ["pods-overlap-hosts", /podSubnet: .* holds/],
    ["removed-flag", /Kubernetes dropped --/],
    ["same-address-twice", /is also the address of/],
    ["version-as-number", /Put it in quotes/],
    ["virtual-ip-is-a-host", /virtualIp: .* is the address of/],
  ])("%s is refused", async (name, message) => {
    const { code, said } = await attempt(["node", SLIPWAY, "check", shared(`stacks/bad/${name}.yaml`)]);
    expect(said).toMatch(message);
    expect(code).toBe(1);
  });
});
