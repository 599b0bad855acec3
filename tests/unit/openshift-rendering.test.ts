import { parse } from "yaml";
import { kernelArguments } from "../../components/openshift/bastion/boot";
import { dnsStep } from "../../components/openshift/bastion/dns";
import { stragglers } from "../../components/openshift/infra-nodes/facts";
import { workloads } from "../../components/openshift/infra-nodes/render";
import { loadCluster } from "../../core/config";
import { overlay } from "../../core/config/overlay";
import { argumentOf, firstBootArguments } from "../support/openshift/first-boot";
import { OPENSHIFT } from "../support/stacks";

const INFRA = "node-role.kubernetes.io/infra";
const clusterOf = (...layers) => loadCluster(JSON.parse(JSON.stringify(layers.reduce(overlay, OPENSHIFT))), ".");

describe("an installed machine's first boot", () => {
  function wordsFor(openshift, m1 = {}) {
    const cluster = clusterOf({ "slipway:openshift": openshift, "slipway:hosts": { m1 } });
    return kernelArguments(
      cluster,
      cluster.hosts.find(({ name }) => name === "m1"),
      "m1-0",
    ).split(" ");
  }

  test.each([
    ["from an ISO", { boot: "iso" }, {}, /^ip=10\.0\.0\.11::/],
    ["without the bastion's DHCP", { bastion: { dhcp: false } }, {}, /^ip=10\.0\.0\.11::/],
    ["with a named card", {}, { interface: "eno2" }, /^ip=eno2:dhcp$/],
    ["with the user's own arguments", { kernelArguments: "bond=bond0:eno1,eno2" }, {}, /^bond=/],
  ])("has its network %s", (_, openshift, host, wanted) => {
    expect(firstBootArguments(wordsFor(openshift, host))).toContainEqual(expect.stringMatching(wanted));
  });

  test("puts a static address on the card with the host's MAC address, unless one is named", () => {
    const cardOf = (host) => argumentOf(wordsFor({ boot: "iso" }, host), "ip").split(":")[5];
    expect([cardOf({}), cardOf({ interface: "eno2" })]).toEqual(["02-00-00-00-00-11", "eno2"]);
  });
});

test("DHCP hands out those NTP servers that are addresses, and asks iPXE to prefer its offer", () => {
  const cluster = clusterOf({ "slipway:openshift": { ntpServers: ["ntp.example.com", "10.0.0.1"] } });
  const lines = dnsStep({ cluster, leavers: [] }).files[0].content.split("\n");
  expect(lines).toEqual(
    expect.arrayContaining(["dhcp-option=option:ntp-server,10.0.0.1", "dhcp-option=encap:175,1,1b"]),
  );
});

describe("the move to infra nodes", () => {
  const facts = { version: "4.20.2", workers: [], logging: [] };
  const pod = (name, nodeName, status) => ({
    metadata: { name, namespace: "openshift", ownerReferences: [{ kind: "StatefulSet" }] },
    spec: { nodeName },
    status: { conditions: [{ type: "Ready", status }] },
  });
  const apiWith = (...pods) => ({ list: async (path) => (path.includes("monitoring") ? pods : []) });

  test("with one node, neither sends monitoring's two pods there nor waits for them", async () => {
    const monitoring = `prometheusK8s: { nodeSelector: { ${INFRA}: "", disk: fast } }`;
    const { data } = workloads({ ...facts, monitoring }, 1).monitoring;
    expect(parse(data["config.yaml"])).toMatchObject({ prometheusK8s: { tolerations: [{ key: INFRA }] } });
    expect(Object.values(parse(data["config.yaml"])).flatMap(({ nodeSelector }) => Object.keys(nodeSelector))).toEqual([
      "disk",
    ]);
    expect(await stragglers(apiWith(pod("prometheus-1", "worker", "True")), ["infra"])).toBeUndefined();
  });

  test("does not wait for the pods of a node that leaves, which may be dead", async () => {
    const api = apiWith(pod("stuck", "old", "False"), pod("late", "worker", "True"));
    expect(await stragglers(api, ["new-1", "new-2"], ["old"])).toBe("openshift/late");
  });

  test("keeps the user's own tolerations for CoreDNS", () => {
    const { spec } = workloads({ ...facts, dns: { tolerations: [{ key: "theirs" }] } }, 2).dns;
    expect(spec.nodePlacement.tolerations.map(({ key }) => key)).toEqual(["theirs", INFRA]);
  });
});
