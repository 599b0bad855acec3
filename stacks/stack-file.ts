import { existsSync } from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { allConfig } from "@pulumi/pulumi/runtime/config";
import { loadCluster, type AnyCluster } from "../core/config";
import { plainSecretProblems } from "../core/config/plain-secrets";
import { readStackFile } from "../core/config/stack-file";

/** Some mistakes show only in the file's text, so it is read too where it has its usual name. */
export function loadStack(): { keys: object; cluster: AnyCluster } {
  const file = `Pulumi.${pulumi.getStack()}.yaml`;
  const { config, problems } = existsSync(file) ? readStackFile(file) : { config: {}, problems: [] };
  const keys = allConfig();
  return { keys, cluster: loadCluster(keys, process.cwd(), [...problems, ...plainSecretProblems(file, config)]) };
}
