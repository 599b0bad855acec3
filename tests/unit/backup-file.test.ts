import { createHash, randomBytes } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isWholeSnapshot, readBackup, writeBackup } from "../../core/supply/backup-file";

const folder = mkdtempSync(join(tmpdir(), "slipway-test-"));
const [snapshot, backup, out] = ["snapshot", "backup", "out"].map((name) => join(folder, name));
const contents = { clusterId: "0123456789ab", stack: "dev", created: "2026-01-01T00:00:00.000Z", state: { key: "é" } };
afterAll(() => rmSync(folder, { recursive: true }));

test("a backup gives back what went in, and any damage is refused", async () => {
  const pages = randomBytes(512 * 300);
  writeFileSync(snapshot, Buffer.concat([pages, createHash("sha256").update(pages).digest()]));
  await writeBackup(backup, "sesame", contents, snapshot);
  expect(await readBackup(backup, "sesame", out)).toEqual(contents);
  expect(readFileSync(out).equals(readFileSync(snapshot))).toBe(true);
  expect([await isWholeSnapshot(out), await isWholeSnapshot(backup)]).toEqual([true, false]);

  const whole = readFileSync(backup);
  const flipped = (at) => Buffer.from(whole.map((byte, index) => (index === at ? byte ^ 1 : byte)));
  for (const damaged of [
    flipped(20),
    flipped(5000),
    flipped(whole.length - 1),
    whole.subarray(0, -1),
    whole.subarray(0, 30),
  ]) {
    writeFileSync(backup, damaged);
    await expect(readBackup(backup, "sesame", out)).rejects.toThrow("it is damaged");
  }
});

// Written by the first release. It must open in every later one.
const FORMAT_1 =
  "c2xpcHdheS1iYWNrdXAgMQp+hNhmR3n4Ijfemonc/MSFFTVvZJ35jtqePOG1iguSRfCgIOIeUw2WH6JcdW/t+vRv/cyg9ucb2tJcVHlVou49218dB1+jyAnNHICkterCG9lqJCL15w+nesM/HpVLe68WdG20gr3NrWYTyuyD4GF6S/hdEK2Ecto6/+IvrDEIlJ1nD/YSE+moAsDuGjtoIkAAe5yJ72RuJhk=";

test("a backup of format 1 opens", async () => {
  writeFileSync(backup, Buffer.from(FORMAT_1, "base64"));
  expect(await readBackup(backup, "sesame", out)).toEqual(contents);
  expect(readFileSync(out, "utf8")).toBe("pages");
});
