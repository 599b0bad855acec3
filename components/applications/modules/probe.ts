import { refuse, refuseIfAny, type ModuleSettings } from "../../../core/config";
import { leftAfter, type KubeApi } from "../cluster/api";
import type { KubeObject } from "../cluster/object";
import { PULL_SECRET } from "./render";

/** Each gets three tries, since a new pod's network may lag. */
const KNOCK = `for target; do
  knock() { timeout 8 nc -w 5 "\${target%:*}" "\${target##*:}" -e sleep 0; }
  knock || { sleep 2 && knock; } || { sleep 2 && knock; } || echo "silent $target" &
done
wait`;

function probePod({ serviceDependencies, probeImage }: ModuleSettings): object {
  const container = {
    name: "probe",
    image: probeImage,
    command: ["sh", "-c", KNOCK, "probe", ...Object.values(serviceDependencies)],
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
  };
  return {
    metadata: { generateName: "slipway-probe-" },
    spec: {
      ...{ restartPolicy: "Never", automountServiceAccountToken: false, activeDeadlineSeconds: 600 },
      securityContext: { runAsNonRoot: true, runAsUser: 65534, seccompProfile: { type: "RuntimeDefault" } },
      imagePullSecrets: [{ name: PULL_SECRET }],
      containers: [container],
    },
  };
}

/** Connects to each of `serviceDependencies` from a pod in the modules' namespace. */
export async function probeServices(api: KubeApi, settings: ModuleSettings): Promise<void> {
  const pods = `/api/v1/namespaces/${settings.namespace}/pods`;
  let path = "";
  try {
    // A new namespace takes no pod until it has its service account.
    const left = await leftAfter(Math.min(180, settings.timeoutSeconds), async () => {
      path ||= `${pods}/${(JSON.parse(await api.send("POST", pods, probePod(settings))) as KubeObject).metadata.name}`;
      const { phase, containerStatuses, conditions } = (await api.get(path))?.status ?? {};
      return phase === "Succeeded"
        ? undefined
        : JSON.stringify((containerStatuses as { state: object }[] | undefined)?.[0]?.state ?? conditions ?? phase);
    });
    if (left)
      refuse(
        "slipway:modules.serviceDependencies",
        `the pod that tries them did not run: ${left}`,
        "Check modules.probeImage",
      );
    const said = (await api.send("GET", `${path}/log`)).split("\n");
    refuseIfAny(
      Object.entries(settings.serviceDependencies)
        .filter(([, target]) => said.includes(`silent ${target}`))
        .map(([name, target]) => ({
          where: `slipway:modules.serviceDependencies.${name}`,
          what: `${target} does not answer from inside the cluster, so no module was installed`,
          fix: "Start it or open the way to it, and run pulumi up again",
        })),
    );
  } finally {
    if (path) await api.send("DELETE", path);
  }
}
