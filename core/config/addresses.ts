import { IPv4, fromByteArray } from "ipaddr.js";

/** Four decimal parts only: `010.1.1.1` and `10.1` mean different things to different programs. */
export function isAddress(text: string): boolean {
  return IPv4.isValidFourPartDecimal(text);
}

export function isSubnet(text: string): boolean {
  return /^[\d.]+\/[1-9]?\d$/.test(text) && IPv4.isValidCIDRFourPartDecimal(text);
}

export function prefixLength(subnet: string): number {
  return IPv4.parseCIDR(subnet)[1];
}

export function networkAddress(subnet: string): string {
  return IPv4.networkAddressFromCIDR(subnet).toString();
}

export function broadcastAddress(subnet: string): string {
  return IPv4.broadcastAddressFromCIDR(subnet).toString();
}

export function contains(subnet: string, address: string): boolean {
  return IPv4.parse(address).match(IPv4.parseCIDR(subnet));
}

export function overlap(one: string, other: string): boolean {
  return contains(one, networkAddress(other)) || contains(other, networkAddress(one));
}

/** Whether the whole range is one that the internet does not route. */
export function isPrivate(subnet: string): boolean {
  const ranges = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "198.18.0.0/15"];
  return ranges.some((range) => contains(range, networkAddress(subnet)) && contains(range, broadcastAddress(subnet)));
}

export function netmask(subnet: string): string {
  return IPv4.subnetMaskFromPrefixLength(prefixLength(subnet)).toString();
}

export function canBeHost(address: string): boolean {
  return !["unspecified", "broadcast", "multicast"].includes(IPv4.parse(address).range());
}

/** The address `steps` after this one, or nothing past the end of the address space. */
export function addressAfter(address: string, steps: number): string | undefined {
  const bytes = Buffer.from(IPv4.parse(address).toByteArray());
  const value = bytes.readUInt32BE() + steps;
  if (value > 0xffffffff) return undefined;
  bytes.writeUInt32BE(value);
  return fromByteArray([...bytes]).toString();
}

export function nthAddress(subnet: string, index: number): string {
  const address = addressAfter(networkAddress(subnet), index);
  if (address === undefined || !contains(subnet, address)) throw new RangeError(`${subnet} has no address ${index}`);
  return address;
}

const numberOf = (address: string): number => Buffer.from(IPv4.parse(address).toByteArray()).readUInt32BE();

/** A range is written as FIRST-LAST, and holds both. */
export const endsOf = (range: string): string[] => range.split("-");

export const rangeOf = (subnet: string): string => `${networkAddress(subnet)}-${broadcastAddress(subnet)}`;

export function rangesOverlap(one: string, other: string): boolean {
  const [first = 0, last = 0, otherFirst = 0, otherLast = 0] = [...endsOf(one), ...endsOf(other)].map(numberOf);
  return first <= otherLast && otherFirst <= last;
}

export function isInRange(range: string, text: string): boolean {
  return isAddress(text) && rangesOverlap(range, `${text}-${text}`);
}
