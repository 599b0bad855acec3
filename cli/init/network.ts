/** `cni` can never change, so a network that Slipway does not run must not silently become Flannel. */
export function cniOf(given = ""): { cni: string; left: string[] } {
  const name = given.toLowerCase();
  if (["calico", "flannel"].includes(name) || name.includes("{")) return { cni: name, left: [] };
  const own = ["cni", "none", "custom", "custom_cni"].includes(name) ? "the network" : given;
  const recipe = name === "cilium" ? " The manual's page on add-ons has a recipe." : "";
  return {
    cni: "none",
    left: [`The stack has cni: none, so install ${own} yourself, as a module or by hand.${recipe}`],
  };
}
