/* eslint-disable @typescript-eslint/no-require-imports -- Each command loads only its own code, so that all start fast. */
const MODULES = {
  init: () => require("./init") as typeof import("./init"),
  import: () => require("./import") as typeof import("./import"),
  schema: () => require("../core/config/json-schema") as typeof import("../core/config/json-schema"),
  check: () => require("./check") as typeof import("./check"),
  encrypt: () => require("./encrypt") as typeof import("./encrypt"),
  plan: () => require("./run/plan") as typeof import("./run/plan"),
  up: () => require("./run/up") as typeof import("./run/up"),
  verify: () => require("./verify") as typeof import("./verify"),
  access: () => require("./access") as typeof import("./access"),
  kubeconfig: () => require("./kubeconfig") as typeof import("./kubeconfig"),
  "init-node": () => require("./init-node") as typeof import("./init-node"),
  wipe: () => require("./wipe") as typeof import("./wipe"),
  status: () => require("./status") as typeof import("./status"),
  reboot: () => require("./reboot") as typeof import("./reboot"),
  backup: () => require("./backup") as typeof import("./backup"),
  restore: () => require("./restore") as typeof import("./restore"),
  unpack: () => require("./unpack") as typeof import("./unpack"),
  adopt: () => require("./adopt") as typeof import("./adopt"),
  backupList: () => require("./backup-list") as typeof import("./backup-list"),
  stateCopy: () => require("./state-copy") as typeof import("./state-copy"),
  etcd: () => require("./etcd") as typeof import("./etcd"),
  logs: () => require("./logs") as typeof import("./logs"),
  report: () => require("./report") as typeof import("./report"),
  bundle: () => require("./bundle") as typeof import("./bundle"),
  run: () => require("../core/steps/pulumi-run") as typeof import("../core/steps/pulumi-run"),
  operation: () => require("../core/steps/operation") as typeof import("../core/steps/operation"),
  crane: () => require("../core/supply/images/crane") as typeof import("../core/supply/images/crane"),
  images: () => require("../core/supply/images/load") as typeof import("../core/supply/images/load"),
  bootstrap: () =>
    require("../components/openshift/install/bootstrap") as typeof import("../components/openshift/install/bootstrap"),
  nodes: () =>
    require("../components/openshift/install/nodes") as typeof import("../components/openshift/install/nodes"),
  vmImages: () =>
    require("../components/machines/proxmox/images") as typeof import("../components/machines/proxmox/images"),
  newVm: () => require("../components/machines/proxmox/make") as typeof import("../components/machines/proxmox/make"),
  leavers: () =>
    require("../components/openshift/install/leavers") as typeof import("../components/openshift/install/leavers"),
  vms: () =>
    require("../components/machines/proxmox/actions") as typeof import("../components/machines/proxmox/actions"),
};

type Modules = typeof MODULES;

export const load = <Name extends keyof Modules>(name: Name): ReturnType<Modules[Name]> =>
  MODULES[name]() as ReturnType<Modules[Name]>;
