import fc from "fast-check";
import {
  addressAfter,
  broadcastAddress,
  contains,
  networkAddress,
  nthAddress,
  overlap,
} from "../../core/config/addresses";
import { SEEDED, clusterOf } from "../support/stacks";

const numberOf = (address) => address.split(".").reduce((sum, part) => sum * 256 + Number(part), 0);
const subnet = fc
  .tuple(fc.ipV4(), fc.integer({ min: 1, max: 28 }))
  .map(([address, length]) => `${networkAddress(`${address}/${length}`)}/${length}`);
const bounds = (range) => [networkAddress(range), broadcastAddress(range)].map(numberOf);

test("ranges overlap exactly when their numbers do", () => {
  fc.assert(
    fc.property(subnet, subnet, (one, other) => {
      const [[low, high], [otherLow, otherHigh]] = [bounds(one), bounds(other)];
      expect(overlap(one, other)).toBe(low <= otherHigh && otherLow <= high);
      expect(contains(one, nthAddress(one, 10))).toBe(true);
    }),
    SEEDED,
  );
});

test("counting carries, and stops at the end of the addresses", () => {
  fc.assert(
    fc.property(fc.ipV4(), fc.nat(70_000), (address, steps) => {
      const sum = numberOf(address) + steps;
      const after = addressAfter(address, steps);
      expect(after && numberOf(after)).toBe(sum < 2 ** 32 ? sum : undefined);
    }),
    SEEDED,
  );
});

test("skipping a host of a group moves no other", () => {
  fc.assert(
    fc.property(fc.integer({ min: 2, max: 40 }), fc.nat(), (count, pick) => {
      const skipped = (pick % count) + 1;
      const hostsWith = (skip) => clusterOf({ "slipway:hosts": { w: { address: "10.0.1.240", count, skip } } }).hosts;
      expect(hostsWith([skipped])).toEqual(hostsWith([]).filter(({ name }) => name !== `w-${skipped}`));
    }),
    { ...SEEDED, numRuns: 30 },
  );
});
