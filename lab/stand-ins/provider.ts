import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { ResourceProviderService } from "@pulumi/pulumi/proto/provider_grpc_pb";
import * as proto from "@pulumi/pulumi/proto/provider_pb";
import { Empty } from "google-protobuf/google/protobuf/empty_pb";
import { Struct, type JavaScriptValue } from "google-protobuf/google/protobuf/struct_pb";
import { servePlugin } from "./serve";

export type Properties = Record<string, unknown>;

/** One resource type. Its state is its inputs, and what `create` or `update` adds to them, which may name its `id`. */
export interface Kind<Inputs = never> {
  /** Whether a change to this input replaces the resource. */
  replaces(input: string): boolean;
  /** Whether it must be replaced although no input has changed. */
  isDue?(state: Inputs): boolean;
  create(inputs: Inputs, urn: string): Promise<Properties>;
  update?(inputs: Inputs, urn: string): Promise<Properties>;
  delete?(state: Inputs): Promise<unknown>;
}

const read = (struct?: Struct): Properties => struct?.toJavaScript() ?? {};
const write = (value: Properties): Struct =>
  Struct.fromJavaScript(JSON.parse(JSON.stringify(value)) as Record<string, JavaScriptValue>);

/** It takes no secrets and no previews, so the engine keeps an echoed input secret, and never calls it in a preview. */
export function serveProvider(
  version: string,
  kinds: Readonly<Record<string, Kind>>,
  configure?: (settings: Partial<Record<string, string>>) => void,
): void {
  const kindOf = (request: { getUrn(): string }): Kind<Properties> => {
    const type = request.getUrn().split("::")[2]?.split("$").at(-1) ?? "";
    if (kinds[type] === undefined) throw new Error(`The lab's stand-in has no ${type}`);
    return kinds[type] as Kind<Properties>;
  };
  servePlugin(ResourceProviderService, version, {
    configure(request: proto.ConfigureRequest) {
      const settings = request.getVariablesMap().toArray();
      configure?.(Object.fromEntries(settings.map(([key, value]) => [key.replace(/.*:/, ""), value])));
      return new proto.ConfigureResponse();
    },
    cancel: () => new Empty(),
    check: (request: proto.CheckRequest) => new proto.CheckResponse().setInputs(request.getNews()),
    read: (request: proto.ReadRequest) =>
      new proto.ReadResponse()
        .setId(request.getId())
        .setProperties(request.getProperties())
        .setInputs(request.getInputs()),

    diff(request: proto.DiffRequest) {
      const kind = kindOf(request);
      const [olds, news] = [read(request.getOldInputs()), read(request.getNews())];
      const changed = Object.keys({ ...olds, ...news }).filter((name) => !isDeepStrictEqual(olds[name], news[name]));
      const due = kind.isDue?.({ ...read(request.getOlds()), ...news }) ? ["readyForRenewal"] : [];
      const { DIFF_SOME, DIFF_NONE } = proto.DiffResponse.DiffChanges;
      return new proto.DiffResponse()
        .setChanges(changed.length + due.length > 0 ? DIFF_SOME : DIFF_NONE)
        .setDiffsList(changed)
        .setReplacesList([...changed.filter((name) => kind.replaces(name)), ...due]);
    },

    async create(request: proto.CreateRequest) {
      const inputs = read(request.getProperties());
      const state = { ...inputs, ...(await kindOf(request).create(inputs, request.getUrn())) };
      return new proto.CreateResponse()
        .setId(String(state.id ?? randomBytes(8).toString("hex")))
        .setProperties(write(state));
    },

    async update(request: proto.UpdateRequest) {
      const [inputs, olds] = [read(request.getNews()), read(request.getOldInputs())];
      const made = Object.entries(read(request.getOlds())).filter(([name]) => !(name in olds));
      const state = {
        ...Object.fromEntries(made),
        ...inputs,
        ...(await kindOf(request).update?.(inputs, request.getUrn())),
      };
      return new proto.UpdateResponse().setProperties(write(state));
    },

    async delete(request: proto.DeleteRequest) {
      await kindOf(request).delete?.(read(request.getProperties()));
      return new Empty();
    },
  });
}
