import type { StepFacts } from "./facts";

/** The recorded revision, if the step's work is all in place and was done for the wanted inputs. */
export function reusableRevision(step: StepFacts | undefined, digest: string): string | undefined {
  return step?.digest === digest && step.drift.length === 0 ? step.revision : undefined;
}

/** Secrets have a revision of their own, so that a certificate that is yet to be made leaves the preview readable. */
export function reusableSecretRevision(step: StepFacts | undefined, secretDigest: string): string | undefined {
  return step?.secretDigest === secretDigest ? step.secretRevision : undefined;
}
