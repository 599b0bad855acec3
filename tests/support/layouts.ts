import { LAB_VERSIONS } from "../../lab/supply/versions";
import { Bench } from "./bench";

export const ADDRESS = {
  m1: "10.6.0.11",
  m2: "10.6.0.12",
  m3: "10.6.0.13",
  m4: "10.6.0.14",
  w1: "10.6.0.21",
  w2: "10.6.0.22",
};
export const VIRTUAL_IP = "10.6.0.9";
export const SERVER = `https://${VIRTUAL_IP}:8443`;
export const OLD_VERSIONS = { ...LAB_VERSIONS, kubernetes: "1.33.4", pause: "3.10" };

/** Each scenario has one method of its own. SLIPWAY_METHOD runs it under the other. */
export const methodOr = (usual) => process.env.SLIPWAY_METHOD ?? usual;

/** Those with an m are control planes with etcd that also take workloads. */
export const entryOf = (name) => ({
  address: ADDRESS[name],
  roles: name.startsWith("m") ? ["control-plane", "worker"] : ["worker"],
});

export function setHosts(bench, ...names) {
  const hostsOf = (now = {}) => Object.fromEntries(names.map((name) => [name, now[name] ?? entryOf(name)]));
  bench.configure((config) => ({ ...config, "slipway:hosts": hostsOf(config["slipway:hosts"]) }));
}

export function makeHosts(bench, ...names) {
  return bench.makeHosts(Object.fromEntries(names.map((name) => [name, ADDRESS[name]])));
}

/** A stack of existing hosts behind a virtual IP, which is yet to be brought up. */
export async function openCluster(names, kubernetes, more = {}, applications = false) {
  const bench = await Bench.open(kubernetes.version === OLD_VERSIONS.kubernetes ? [OLD_VERSIONS] : [], applications);
  await makeHosts(bench, ...names);
  const settings = { version: LAB_VERSIONS.kubernetes, endpoint: { virtualIp: VIRTUAL_IP }, ...kubernetes };
  await bench.stack("day-two", bench.accessTo(VIRTUAL_IP), { "slipway:kubernetes": settings }, more);
  setHosts(bench, ...names);
  return bench;
}

export async function statusOf(bench) {
  const { code, stdout } = await bench.slipway("status", "--json");
  const status = JSON.parse(stdout);
  expect(code).toBe(status.healthy ? 0 : 1);
  return status;
}

export async function expectWhole(bench, members) {
  const { problems, etcd } = await statusOf(bench);
  expect(problems).toEqual([]);
  expect(etcd.map(({ name }) => name)).toEqual(members);
  await bench.expectNoChanges();
}
