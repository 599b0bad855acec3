/** One thing that is wrong with a cluster. */
export interface Finding {
  /** A host's name, or a part of the cluster. Not set for the cluster as a whole. */
  readonly where?: string;
  readonly what: string;
  readonly cause?: string;
  /** The command to run, or the thing to do. */
  readonly next: string;
  /** The one on that host whose log has the cause, or `node` for what its Node says. */
  readonly program?: string;
}

export const lineOf = ({ where, what }: Finding): string => (where === undefined ? what : `${where}: ${what}`);
