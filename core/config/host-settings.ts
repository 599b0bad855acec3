/** `slipway:host`, and the same keys on a host: what the user wants of the operating system. */
import { readFileSync } from "node:fs";
import { z } from "zod";
import type { GivenFile, HostSettings, OsPackage } from "./cluster";
import { localPath } from "./files";
import { named, section } from "./sections";
import * as is from "./values";

const MOST_FILE_BYTES = 256 * 1024;

function checked(text: string): string {
  if (text.includes("\0")) throw new is.Mistake("Give text, saved as UTF-8");
  if (Buffer.byteLength(text) > MOST_FILE_BYTES) throw new is.Mistake("A file holds at most 256 KiB");
  return text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
}

const source = (directory: string): is.Value<string> =>
  is.scalar("Give the path of a text file on this machine, saved as UTF-8", (path) => {
    try {
      return checked(new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(localPath(directory, path))));
    } catch (error) {
      if (error instanceof is.Mistake) throw error;
      if ((error as NodeJS.ErrnoException).code === "ENOENT") throw new is.Mistake("There is no such file");
      return undefined;
    }
  });

const mode = is.scalar(
  'Use three octal digits in quotes, as in "644"',
  (text) => /^0?o?([1-7][0-7]{2})$/.exec(text)?.[1],
);

const unit = is.scalar("Use a service's name, as in containerd or multipathd", (text) => {
  const name = /^(\w[\w.@:-]*?)(\.service)?$/.exec(text)?.[1];
  return name?.match(/\.(socket|timer|mount|path|target)$/) ? undefined : name;
});

const packageName = is.matching(/^[A-Za-z\d][\w.+-]*[\w+]$/, "Use a package's name, as in nfs-common");

function osPackage(input: unknown): unknown {
  return typeof input === "object" ? input : { apt: input, dnf: input };
}

// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- The keys' types are inferred from it.
export function hostSettingsShape(directory: string) {
  const file = section({
    path: is.hostPath.optional(),
    text: is.exact("Give the file's text", checked).optional(),
    source: source(directory).optional(),
    mode: mode.default("600"),
    restart: is.list(unit).default([]),
  });
  return {
    files: is.list(file).default([]),
    packages: is
      .list(z.preprocess(osPackage, section({ apt: packageName.optional(), dnf: packageName.optional() })))
      .default([]),
    sysctls: named(
      "Use a name as sysctl -a prints it, as in vm.max_map_count",
      (key) => /^[a-z]+(\.[\w:-]+)+$/.exec(key)?.[0],
      is.scalar("Write one line of text", (text) => text.replace(/\s+/g, " ")),
    ).default({}),
    modules: is
      .list(is.scalar("Use a kernel module's name", (text) => /^\w[\w-]*$/.exec(text)?.[0].replaceAll("-", "_")))
      .default([]),
    ntpServers: is.list(is.addressOrName).default([]),
  };
}

type Shape = ReturnType<typeof hostSettingsShape>;
export type HostSettingKeys = { readonly [Key in keyof Shape]: z.output<Shape[Key]> };

/** A host's file wins over the stack's at the same path, and its `ntpServers` replace the stack's. The rest add up. */
export function hostSettingsOf(shared: HostSettingKeys, own: HostSettingKeys): HostSettings {
  const files = [...shared.files, ...own.files].flatMap(({ path, text, source, mode, restart }): GivenFile[] =>
    path === undefined ? [] : [{ path, text: text ?? source ?? "", mode, restart }],
  );
  const packages = [...shared.packages, ...own.packages].map((each): [string, OsPackage] => [
    `${each.apt} ${each.dnf}`,
    each,
  ]);
  return {
    files: [...new Map(files.map((file) => [file.path, file])).values()].sort((one, other) =>
      one.path < other.path ? -1 : 1,
    ),
    packages: [...new Map(packages.sort(([one], [other]) => (one < other ? -1 : 1))).values()],
    sysctls: { ...shared.sysctls, ...own.sysctls },
    modules: [...new Set([...shared.modules, ...own.modules])].sort(),
    ntpServers: own.ntpServers.length > 0 ? own.ntpServers : shared.ntpServers,
  };
}

export const hasSettings = (settings: HostSettings | HostSettingKeys): boolean =>
  [settings.files, settings.packages, Object.keys(settings.sysctls), settings.modules, settings.ntpServers].some(
    ({ length }) => length > 0,
  );
