import { succeed } from "./project";

/** The tls plugin counts in whole hours and the clock cannot be moved, so its state is told when the leaves end. */
export async function endLeavesAt(bench, time) {
  const state = JSON.parse(await succeed(bench.run(["pulumi", "stack", "export"])));
  for (const { type, outputs } of state.deployment.resources) {
    if (type.endsWith("LocallySignedCert")) outputs.validityEndTime = new Date(time).toISOString();
  }
  await succeed(bench.pulumi("stack", "import", "--file", bench.write("state.json", JSON.stringify(state))));
}
