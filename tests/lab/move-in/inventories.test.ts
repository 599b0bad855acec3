import fc from "fast-check";
import { converted } from "../../support/convert";
import { FORMS, sites } from "../../support/inventories";
import { SEEDED } from "../../support/stacks";

test.each(Object.keys(FORMS))("a site that is written as %s comes back with its hosts, logins and labels", (form) =>
  fc.assert(
    fc.asyncProperty(sites, async (site) => {
      const { load, left } = await converted(FORMS[form](site));
      const essentials = ({ name, address, roles, labels, ssh }) => [
        name,
        address,
        roles,
        labels,
        ssh.address,
        ssh.user,
        ssh.port,
      ];
      expect(load().hosts.map(essentials)).toEqual(site.hosts.map(essentials));
      expect(left.filter((line) => !line.includes("kube-router"))).toEqual([]);
    }),
    { ...SEEDED, numRuns: 12, endOnFailure: true },
  ),
);
