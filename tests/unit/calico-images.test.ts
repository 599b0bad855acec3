import { Bundle } from "../../core/supply/bundle";
import { downloadPath, imagesFor } from "../../core/supply/bundle/contents";
import { calico } from "../../core/config/addons/calico";
import { versionsOf } from "../../core/config/versions";
import { Project } from "../support/project";
import { clusterOf, problemsOf } from "../support/stacks";

const project = new Project();
afterAll(() => project.remove());

test.each([
  ["3.30.7", ["docker.io/calico/cni:v3.30.7", "docker.io/calico/node:v3.30.7"]],
  ["3.31.7", ["quay.io/calico/cni:v3.31.7", "quay.io/calico/node:v3.31.7"]],
])("a bundle for Calico %s needs the images that its manifest names", async (version, [cni, node]) => {
  const cluster = clusterOf({
    "slipway:kubernetes": { cni: "calico", calico: { version } },
    "slipway:addons": { storage: false },
  });
  const plan = { cluster, versions: versionsOf(cluster) };
  project.write(
    `bundle/${downloadPath(calico.manifests(version)[0].url)}`,
    `properties:
  image:
    type: string
---
spec:
  initContainers:
    - image: ${cni}
    - name: again
      # image: calico/old:v1
      image: ${cni}
  containers:
    - name: calico-node
      image: "${node}"
`,
  );
  const images = imagesFor(plan, cluster.hosts[0], project.path("bundle"));
  expect(images.filter((name) => !name.startsWith("registry.k8s.io/"))).toEqual([cni, node]);

  const lock = { format: 1, complete: true, architecture: "amd64", system: "debian 13", files: {} };
  project.write("bundle/lock.json", JSON.stringify(lock));
  const bundle = await Bundle.open(project.path("bundle"));
  expect(problemsOf(() => bundle.supply(plan)).join("\n")).toContain(`it lacks the image ${node}`);
});
