// A Pulumi program with a cluster's deletes and an operation before them, but with no host to log in to.
require("../../bin/compile.js");
const { readFileSync } = require("node:fs");
const { local } = require("@pulumi/command");
const { ClaimedHosts } = require("../../dist/components/hosts/claimed");
const { operationCommand } = require("../../dist/components/hosts/operation-command");
const { guardCommand, whenDone } = require("../../dist/components/hosts/guard");
const { slipwayCommand } = require("../../dist/components/hosts/slipway-command");

const { name, clusterId, access, vms, drain } = JSON.parse(readFileSync("wanted.json", "utf8"));
const plan = { clusterId, cluster: { hosts: Object.keys(vms).map((host) => ({ name: host, address: host })) } };
const parent = new ClaimedHosts(name, { plan, routes: new Map() });
const removals = Object.entries(vms).map(([host, vmId]) => {
  const stdin = JSON.stringify({ access, clusterId, host, vmId });
  return new local.Command(`${name}-${host}-removal`, { delete: slipwayCommand("vm-remove"), stdin }, { parent });
});
// An operation fails on a host that it has no route to.
const order = { clusterId, routes: {}, waves: drain === "fails" ? [[[{ host: "nowhere", script: "node" }]]] : [] };
const work = { verb: "errand", summary: drain ? ["Draining"] : [], order, after: [] };
const guard = guardCommand(name, plan, [...removals, operationCommand(`${name}-retirement`, work, parent)], { parent });
exports.hosts = whenDone(guard).apply(() => Object.keys(vms).join());
