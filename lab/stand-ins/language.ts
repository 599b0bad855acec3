/** Stands in for Pulumi's Node language host. It starts the SDK's own runner, as the real one does. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { LanguageRuntimeService } from "@pulumi/pulumi/proto/language_grpc_pb";
import { GetRequiredPluginsResponse, RunResponse, type RunRequest } from "@pulumi/pulumi/proto/language_pb";
import { dependencies } from "slipway/package.json";
import { servePlugin } from "./serve";

/** The runner's way to say that it has shown its error already. */
const REPORTED = 32;

async function run(request: RunRequest): Promise<RunResponse> {
  const info = request.getInfo();
  const { nodeargs = "", typescript = true } = info?.getOptions()?.toJavaScript() ?? {};
  const cwd = request.getPwd();
  const flags = {
    monitor: request.getMonitorAddress(),
    engine: process.argv.at(-1),
    organization: request.getOrganization(),
    project: request.getProject(),
    "root-directory": info?.getRootDirectory(),
    stack: request.getStack(),
    pwd: cwd,
    parallel: request.getParallel(),
    "dry-run": request.getDryrun(),
  };
  const values = [
    ...String(nodeargs).split(" ").filter(Boolean),
    require.resolve("@pulumi/pulumi/cmd/run", { paths: [cwd] }),
    ...Object.entries(flags).flatMap(([name, value]) => [`--${name}`, String(value)]),
    info?.getEntryPoint() ?? ".",
  ];
  const env = {
    ...process.env,
    PULUMI_CONFIG: JSON.stringify(Object.fromEntries(request.getConfigMap().toArray())),
    PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(request.getConfigsecretkeysList()),
    PULUMI_NODEJS_TYPESCRIPT: String(typescript),
  };
  const child = spawn(process.execPath, values, { cwd, env, stdio: ["ignore", "inherit", "inherit"] });
  process.on("exit", () => child.kill("SIGKILL"));
  const [code] = (await once(child, "exit")) as [number | null];
  if (code === 0) return new RunResponse();
  return code === REPORTED
    ? new RunResponse().setBail(true)
    : new RunResponse().setError(`Program exited with non-zero exit code: ${code}`);
}

servePlugin(LanguageRuntimeService, dependencies["@pulumi/pulumi"], {
  getRequiredPlugins: () => new GetRequiredPluginsResponse(),
  run,
});
