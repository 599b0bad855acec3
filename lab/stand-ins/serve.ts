import { Server, ServerCredentials, type ServiceDefinition, type UntypedServiceImplementation } from "@grpc/grpc-js";
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import { messageOf } from "../../core/config/problems";

const MOST_MESSAGE_BYTES = 400 * 1024 * 1024;

export type Methods = Readonly<Record<string, (request: never) => unknown>>;

/** Speaks Pulumi's plugin protocol: listens on loopback, and prints the port. */
export function servePlugin(service: unknown, version: string, methods: Methods): void {
  const all: Methods = { ...methods, getPluginInfo: () => new PluginInfo().setVersion(version) };
  const handlers = Object.entries(all).map(([name, method]) => [
    name,
    ({ request }: { request: never }, reply: (error: object | null, value?: unknown) => void): void => {
      new Promise((resolve) => resolve(method(request))).then(
        (value) => reply(null, value),
        (error: unknown) => reply({ message: messageOf(error) }),
      );
    },
  ]);
  const server = new Server({ "grpc.max_receive_message_length": MOST_MESSAGE_BYTES });
  server.addService(service as ServiceDefinition, Object.fromEntries(handlers) as UntypedServiceImplementation);
  server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (error, port) => {
    if (error) throw error;
    console.log(port);
  });
  // An engine that is killed cannot end its plugins.
  const engine = process.ppid;
  setInterval(() => process.ppid === engine || process.exit(1), 1000);
}
