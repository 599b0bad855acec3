import { generateKeyPairSync } from "node:crypto";
import { readFacts } from "../../core/inspect/report";
import { identityProblems, keyProblems } from "../../core/plan/keys";
import { CLUSTER_ID, clusterOf, liveFacts, recordFor, seen, inspectionsOf } from "../support/stacks";

const [OWN, OTHER] = [1, 2].map(() =>
  generateKeyPairSync("ec", { namedCurve: "P-256" }).publicKey.export({ type: "spki", format: "pem" }),
);
const bodyOf = (pem) => pem.split("\n").slice(1, -2).join("");
const KEYS = { generation: 1, authorities: { ca: "a", etcdCa: "b" }, serviceAccountKey: OWN };
const OF_LAST_RELEASE = { ...KEYS, serviceAccountKey: undefined };
const cluster = clusterOf();

/** Gives the keys that are refused, when the control planes hold these keys for service accounts. */
function refusedOf(wanted, last, ...onHosts) {
  const inspections = inspectionsOf(cluster, (host) => {
    const key = onHosts[cluster.hosts.indexOf(host)];
    return seen({ ...liveFacts(host), serviceAccountKey: key && bodyOf(key) });
  });
  const [problem] = keyProblems({ cluster, inspections }, { ...KEYS, ...wanted }, last);
  return problem && /new keys for (.*), which/.exec(problem.what)[1];
}

test("a new cluster takes any keys, and a running one only its own", () => {
  const unmade = { authorities: { ca: undefined, etcdCa: "b" }, serviceAccountKey: undefined };
  expect(refusedOf(unmade, undefined)).toBeUndefined();
  expect(refusedOf({}, KEYS, OWN)).toBeUndefined();
  expect(refusedOf(unmade, KEYS)).toBe("pki.ca, the service accounts");
  expect(refusedOf({ authorities: { ca: "a", etcdCa: "new" } }, KEYS)).toBe("pki.etcdCa");
});

test("a rotation may bring new CAs, but no new key for service accounts", () => {
  const rotation = { generation: 2, authorities: { ca: "new", etcdCa: undefined } };
  expect(refusedOf(rotation, KEYS, OWN)).toBeUndefined();
  expect(refusedOf({ ...rotation, serviceAccountKey: OTHER }, KEYS, OWN)).toBe("the service accounts");
});

test.each([OF_LAST_RELEASE, undefined])("where the outputs lack that key, the control planes tell it", (last) => {
  const withOwnCas = { authorities: {}, serviceAccountKey: OTHER };
  expect(refusedOf(withOwnCas, last, OWN, undefined, OWN)).toBe("the service accounts");
  expect(refusedOf({}, last, OTHER, OWN)).toBeUndefined();
});

test("a key that was changed or damaged on a host is repaired, and not refused", () => {
  expect(refusedOf({}, KEYS, OTHER, OTHER, OTHER)).toBeUndefined();
  const read = (text) => readFacts(`@slipway service-account-key ${text}\n@slipway end`, 0, 0).serviceAccountKey;
  expect([bodyOf(OWN), bodyOf(OWN).slice(0, 40), ""].map(read)).toEqual([bodyOf(OWN), undefined, undefined]);
});

test("a cluster keeps its identity", () => {
  expect([undefined, recordFor(cluster)].flatMap((record) => identityProblems(CLUSTER_ID, record))).toEqual([]);
  expect(identityProblems("(new)", recordFor(cluster))[0].what).toContain(CLUSTER_ID);
});
