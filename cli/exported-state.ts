/** What `pulumi stack export --show-secrets` prints. */
export interface State {
  readonly deployment?: {
    readonly resources?: {
      readonly type: string;
      outputs?: Record<string, unknown>;
    }[];
    secrets_providers?: unknown;
    pending_operations?: unknown;
  };
}

/** A secret is an object that holds its value as JSON. */
export const isSecret = (value: unknown): value is { plaintext: string } =>
  typeof value === "object" && value !== null && "plaintext" in value;

/** The first field is the mark by which Pulumi knows a secret. */
export const asSecret = (value: unknown): object => ({
  "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
  plaintext: JSON.stringify(value),
});

export const revealed = (json: string): unknown =>
  JSON.parse(json, (_, value: unknown) => (isSecret(value) ? revealed(value.plaintext) : value));
