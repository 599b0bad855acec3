import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { parse as parseToml } from "smol-toml";
import { parse } from "yaml";
import { containerdSecrets } from "../../components/kubernetes/runtime/containerd";
import { toYaml } from "../../core/steps/objects";
import { environmentFile } from "../../core/steps/systemd";
import { rootInput, scriptFromInput } from "../../core/inspect/shell";
import { SEEDED, clusterOf } from "../support/stacks";

const AWKWARD = [..."'\"`$\\ \t\n!#%&;|<>(){}*?~=:-é", "$(id)", "#slipway", "no", "1_000", "a"];
const text = fc.string({ unit: fc.constantFrom(...AWKWARD) });
const line = text.map((value) => `${value.replaceAll("\n", "")}x`);

test("any text reaches a script as the argument that it was, whatever sudo leaves of the password", () => {
  const values = fc.sample(text, SEEDED);
  for (const sudoPassword of [undefined, "#slipway", "a 'b' $c"]) {
    const input = rootInput({ user: "ops", sudoPassword }, 'printf "%s\\0" "$@"');
    const said = execFileSync("sh", ["-c", scriptFromInput(values)], { input, encoding: "utf8" });
    expect(said.split("\0").slice(0, -1)).toEqual(values);
  }
});

test("any text survives YAML 1.1 and TOML", () => {
  fc.assert(
    fc.property(text, line, (value, password) => {
      expect(parse(toYaml({ value }), { version: "1.1" })).toEqual({ value });
      const cluster = clusterOf({
        "slipway:containerd": { registries: { "docker.io": { username: "me", password } } },
      });
      const { plugins } = parseToml(containerdSecrets(cluster).settings.logins);
      expect(plugins["io.containerd.cri.v1.images"].registry.configs["registry-1.docker.io"].auth.password).toBe(
        password,
      );
    }),
    { ...SEEDED, numRuns: 60 },
  );
});

test("any text survives an environment file", () => {
  const values = fc.sample(text, SEEDED);
  const file = environmentFile(Object.fromEntries(values.map((value, index) => [`V${index}`, value])));
  const script = `${file}printf '%s\\0' ${values.map((_, index) => `"$V${index}"`).join(" ")}`;
  expect(execFileSync("sh", ["-c", script], { encoding: "utf8" }).split("\0").slice(0, -1)).toEqual(values);
});

test("the inspection reads the whole of a file's first certificate, whatever its base64 spells, and no key", () => {
  const [bodyOf] = readFileSync(require.resolve("../../core/inspect/inspect.sh"), "utf8").match(/^body_of\(\).*/m);
  const block = (kind, ...lines) => [`-----BEGIN ${kind}-----`, ...lines, `-----END ${kind}-----`, ""].join("\r\n");
  const input =
    block("EC PRIVATE KEY", "key") + block("CERTIFICATE", "aEND", "BEGINb", "c") + block("CERTIFICATE", "d");
  expect(execFileSync("bash", ["-c", `${bodyOf}; body_of CERTIFICATE -`], { input, encoding: "utf8" })).toBe(
    "aENDBEGINbc",
  );
});
