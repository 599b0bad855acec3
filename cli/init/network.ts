const UNNAMED = ["", "cni", "none", "custom", "custom_cni"];
const OTHERS = ["cilium", "canal", "weave", "kube-ovn", "kube-router", "macvlan", "cloud"];

/** `cni` can never change, so a network that Slipway does not run must not silently become Flannel. */
export function cniOf(given = ""): { cni: string; left: string[] } {
  const name = given.toLowerCase();
  // A name that is not known stays, so that the check of the stack file refuses it.
  if (![...UNNAMED, ...OTHERS].includes(name)) return { cni: name, left: [] };
  const own = UNNAMED.includes(name) ? "the network" : given;
  const recipe = name === "cilium" ? " The manual's page on add-ons has a recipe." : "";
  return {
    cni: "none",
    left: [`The stack has cni: none, so install ${own} yourself, as a module or by hand.${recipe}`],
  };
}
