/** The name that the program gave a resource. */
export const resourceName = (urn = ""): string => urn.slice(urn.lastIndexOf("::") + 2);
