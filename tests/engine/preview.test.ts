import { Project, refused } from "../support/project";
import { BASE } from "../support/stacks";

const project = new Project();
afterAll(() => project.remove());

test("pulumi preview refuses a stack file in the words of slipway check", async () => {
  await project.stack("bad", BASE, {
    "slipway:ssh": { prot: 22 },
    "slipway:kubernetes": { podSubnet: "10.0.0.0/16", apiServer: { extraArgs: { "insecure-port": 8080 } } },
  });
  const checked = await refused(project.slipway("check", project.stackFile));
  const previewed = await refused(project.pulumi("preview"));
  expect(checked).toContain("Slipway found 3 problems");
  for (const line of checked.trim().split("\n")) expect(previewed).toContain(line);
  expect(previewed).not.toMatch(/^\s+at /m);
});

test("a lab stack is refused outside the lab, where its addresses may be real", async () => {
  await project.stack("lab", BASE, {
    "slipway:machines": { provider: "lab" },
    "slipway:network": { subnet: "10.0.0.0/24" },
  });
  expect(await refused(project.pulumi("preview"))).toContain("Run it in npx slipway lab shell");
});

test("slipway plan exits with 1 for a refusal in each of its forms, and slipway up asks nothing", async () => {
  await project.stack("bad", BASE, { "slipway:ssh": { prot: 22 } });
  const checked = (await refused(project.slipway("check", project.stackFile))).trim();
  const [text, json, markdown, up] = await Promise.all(
    [["plan"], ["plan", "--json"], ["plan", "--markdown"], ["up"]].map((words) => project.slipway(...words)),
  );
  expect([text, json, markdown, up].map(({ code }) => code)).toEqual([1, 1, 1, 1]);
  expect([text.said.trim(), up.said.trim()]).toEqual([checked, checked]);
  expect(JSON.parse(json.stdout)).toMatchObject({ version: 1, outcome: "refused", refusal: checked, actions: [] });
  expect(markdown.stdout).toContain(checked.replace(/^/gm, "    "));
});
