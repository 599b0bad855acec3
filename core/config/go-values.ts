/** Values in the forms that Kubernetes' programs parse. */

export const DURATION = /^[-+]?(0|((\d+\.?\d*|\.\d+)(ns|us|µs|μs|ms|s|m|h))+)$/;
export const DURATION_FIX = "Use a time with its unit, as in 30s, 5m or 1h30m";

export const QUANTITY = /^[-+]?(\d+\.?\d*|\.\d+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?\d+)?$/;
export const QUANTITY_FIX = "Use a quantity, as in 2, 500m or 1Gi";

export const DECIMAL = /^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$/;
export const DECIMAL_FIX = "Use a number, as in 2 or 0.5";

/** Reads a flag's yes or no as Go does. */
export function goBoolean(text: string): boolean | undefined {
  if (["1", "t", "T", "true", "True", "TRUE"].includes(text)) return true;
  return ["0", "f", "F", "false", "False", "FALSE"].includes(text) ? false : undefined;
}
