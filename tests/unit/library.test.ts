import * as pulumi from "@pulumi/pulumi";
import { chosenState, lastRunOf } from "../../core/plan/cluster-state";
import { resolveArgs } from "../../stacks/args";
import { problemsOf } from "../support/stacks";

const recordOf = (clusterId, address) => ({ clusterId, nodes: { one: { address } } });
const stateOf = (name, record) => ({ slipwayState: 1, name, record, args: {} });
const [north, south] = [stateOf("north", recordOf("n", "10.0.0.1")), stateOf("south", recordOf("s", "10.0.0.2"))];

describe("a cluster's last run", () => {
  const found = (outputs, name, clusterId, address = "10.0.0.9") =>
    lastRunOf(outputs, { name, clusterId, addresses: [address] }).record?.clusterId;

  test("is found by its ID under any output's name, and a new cluster has none", () => {
    const outputs = { a: north, b: south, other: "text", nothing: null };
    expect([found(outputs, "south", "s"), found(outputs, "renamed", "n"), found(outputs, "east", "e")]).toEqual([
      "s",
      "n",
      undefined,
    ]);
  });

  test("is also one with its name or its hosts, so that a new identity is refused", () => {
    expect(found({ north }, "north", "new")).toBe("n");
    expect(found({ record: north.record }, "cluster", "new", "10.0.0.1")).toBe("n");
    expect(found({ record: north.record }, "second", "new")).toBeUndefined();
  });

  test("is chosen for a command by its name or ID, and refused if it is from a newer Slipway", () => {
    expect([
      chosenState({ north }),
      chosenState({ north, south }, " South "),
      chosenState({ north, south }, "n"),
    ]).toEqual([north, south, north]);
    expect(chosenState({ record: north.record }, "n")).toBeUndefined();
    expect(problemsOf(() => chosenState({ north, south })).join()).toContain("Give one of north, south");
    expect(problemsOf(() => chosenState({ north }, "west")).join()).toContain('no cluster "west"');
    expect(problemsOf(() => chosenState({ north: { ...north, slipwayState: 2 } })).join()).toContain("Upgrade Slipway");
  });
});

describe("args", () => {
  beforeAll(() =>
    pulumi.runtime.setMocks({ newResource: () => ({ id: "id", state: {} }), call: () => ({}) }, "own", "test", true),
  );

  test("are awaited at any depth, and each host knows the outputs that it comes from", async () => {
    const [address, user] = [pulumi.output("10.0.0.21"), pulumi.output("ops")];
    const hosts = {
      m: { address: Promise.resolve("10.0.0.11"), count: undefined },
      w: { address, roles: [pulumi.output("worker")] },
    };
    const { keys, sourcesOf } = await resolveArgs({ hosts, ssh: { user } });
    expect(keys).toStrictEqual({
      hosts: { m: { address: "10.0.0.11" }, w: { address: "10.0.0.21", roles: ["worker"] } },
      ssh: { user: "ops" },
    });
    expect([sourcesOf("m").length, sourcesOf("w-2").length]).toEqual([1, 3]);
  });

  test("that a preview does not know are taken from the last run, and a new host with one is left out", async () => {
    const entry = { address: pulumi.output(pulumi.unknown), roles: ["worker"] };
    const { keys, unknown } = await resolveArgs(
      { hosts: { old: entry, new: entry } },
      { hosts: { old: { address: "10.0.0.21" } } },
    );
    expect(keys).toEqual({ hosts: { old: { address: "10.0.0.21", roles: ["worker"] } } });
    expect(unknown.map(({ path }) => path.join("."))).toEqual(["hosts.new.address"]);
  });

  test("may be secret only where Slipway keeps them so", async () => {
    expect((await resolveArgs({ ssh: pulumi.secret({ password: "hunter2" }) })).keys).toEqual({
      ssh: { password: "hunter2" },
    });
    const extraArgs = { "oidc-client-id": pulumi.secret("hunter2") };
    const refusal = await resolveArgs({ kubernetes: { apiServer: { extraArgs } } }).catch(({ message }) => message);
    expect(refusal).toContain("slipway:kubernetes.apiServer.extraArgs.oidc-client-id: it is a secret");
    expect(refusal).not.toContain("hunter2");
  });
});
