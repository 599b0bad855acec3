import { z } from "zod";
import { section } from "../sections";
import * as is from "../values";

/** A key that takes true, false or a mapping. The mapping switches the add-on on, unless it has `enabled: false`. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- The keys' types are inferred from it.
export function addonKey<Shape extends z.ZodRawShape>(shape: Shape) {
  const mapping = section({ enabled: is.yesOrNo.default(true), ...shape });
  const asMapping = (input: unknown, context: z.core.$RefinementCtx): unknown => {
    if (typeof input === "object") return input;
    const { data: enabled } = is.yesOrNo.safeParse(input);
    if (enabled === undefined) context.addIssue(`Write true, false or a mapping with ${Object.keys(shape).join(", ")}`);
    return { enabled };
  };
  return z.preprocess(asMapping, mapping.meta({ examples: ["true", "false"] })).optional();
}
