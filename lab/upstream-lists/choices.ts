/** The names that the API server's flags choose from. */
import { sourcesOf } from "./go-source";

async function namesIn(path: string, release: string, declaration: RegExp): Promise<string[]> {
  const source = (await sourcesOf(path, release, { recursive: true })).join("\n");
  const names = [...source.matchAll(declaration)].map(([, name = ""]) => name);
  if (names.length === 0) throw new Error(`${path} has nothing like ${declaration.source}`);
  return names.sort();
}

export async function admissionPlugins(release: string): Promise<string[]> {
  const declaration = /^(?:const |\t)PluginName +(?:string )?= "(\w+)"/gm;
  const own = await namesIn("k8s.io/kubernetes/plugin/pkg/admission", release, declaration);
  return [...own, ...(await namesIn("k8s.io/apiserver/pkg/admission/plugin", release, declaration))].sort();
}

export function authorizationModes(release: string): Promise<string[]> {
  return namesIn("k8s.io/kubernetes/pkg/kubeapiserver/authorizer/modes", release, /^\tMode\w+ +string = "(\w+)"/gm);
}
