import { readFileSync } from "node:fs";
import { Agent, fetch } from "undici";

const dispatcher = new Agent({ connect: { ca: readFileSync("ca.crt") } });
const token = readFileSync("tokens.csv", "utf8").split(",")[0];

/** Gives nothing for 404 or 409. */
export async function api(method, path, body = undefined, headers = []) {
  const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
  const response = await fetch(`https://127.0.0.1:16443${path}`, {
    ...{ method, dispatcher, body: JSON.stringify(body) },
    headers: [["Authorization", `Bearer ${token}`], ["Content-Type", type], ...headers],
  });
  const answer = await response.json();
  if (response.ok) return answer;
  if ([404, 409].includes(response.status)) return undefined;
  throw new Error(`${method} ${path}: ${answer.message}`);
}

export const READY = [{ type: "Ready", status: "True" }];
