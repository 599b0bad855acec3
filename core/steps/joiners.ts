import type { Plan } from "../plan";
import type { StepSpec } from "./spec";

/** Makes a step run whenever nodes join, and tells its script which they are. */
export function forJoiners({ joiners }: Plan): Pick<StepSpec, "thisRun" | "again"> {
  return { thisRun: joiners, again: joiners.length > 0 };
}
