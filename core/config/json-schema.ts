import { z } from "zod";
import { stackSchema } from "./schema";
import { NAMED_VALUES } from "./sections";

type JsonSchema = z.core.JSONSchema.BaseSchema;

function convert(schema: z.ZodType): JsonSchema {
  const { $schema: _, ...converted } = z.toJSONSchema(schema, {
    io: "input",
    target: "draft-7",
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      const values = NAMED_VALUES.get(zodSchema);
      if (values) jsonSchema.additionalProperties = convert(values);
      // A list may be written as its only item, and any value may be blank.
      if (jsonSchema.type === "array") Object.assign(jsonSchema, jsonSchema.items);
      delete jsonSchema.type;
      delete jsonSchema.required;
    },
  });
  return converted;
}

export function takesYesOrNo(path: readonly string[]): boolean {
  const child = (schema: JsonSchema | undefined, name: string): JsonSchema | undefined =>
    (schema?.properties?.[name] ?? schema?.additionalProperties) as JsonSchema | undefined;
  return path.reduce(child, convert(stackSchema(".")))?.examples?.join() === "true,false";
}

/** For editors: it knows every key and suggests values, and leaves judging those to `slipway check`. */
export function jsonSchema(): JsonSchema {
  const keys = Object.entries(convert(stackSchema(".")).properties ?? {});
  const properties = Object.fromEntries(keys.map(([key, value]) => [`slipway:${key}`, value]));
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: "A Slipway stack file",
    properties: { config: { properties } },
  };
}
