/** The forms in which projects publish their checksums. */
import { randomBytes } from "node:crypto";
import { basename, dirname } from "node:path";

export interface Published {
  /** Its URL, less `https://`. */
  readonly path: string;
  readonly sum: string;
}

/** Gives each checksum file of a release, as its path and its text. */
export type SumsForm = (files: readonly Published[]) => [path: string, text: string][];

const lineOf = ({ path, sum }: Published): string => `${sum}  ${basename(path)}\n`;
const folderOf = (files: readonly Published[]): string => dirname(files[0]?.path ?? "");

/** With no name and no newline. */
export const bareSums =
  (suffix: string): SumsForm =>
  (files) =>
    files.map(({ path, sum }) => [path + suffix, sum]);

export const sumBesideEach =
  (suffix: string): SumsForm =>
  (files) =>
    files.map((file) => [file.path + suffix, lineOf(file)]);

export const listOfSums =
  (name: string): SumsForm =>
  (files) => [[`${folderOf(files)}/${name}`, files.map(lineOf).join("")]];

/** The signature is random bytes in OpenPGP's armour, whose lines are as long as a SHA-256 in hex. */
export const clearSignedList =
  (name: string): SumsForm =>
  (files) =>
    listOfSums(name)(files).map(([path, list]) => [
      path,
      [
        `-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\n${list}-----BEGIN PGP SIGNATURE-----\n`,
        ...(randomBytes(566)
          .toString("base64")
          .match(/.{1,64}/g) ?? []),
        `=${randomBytes(3).toString("base64")}\n-----END PGP SIGNATURE-----\n`,
      ].join("\n"),
    ]);

/** What GitHub's API says of a release. */
export const gitHubRelease =
  (repository: string, tag: string, hasDigests: boolean): SumsForm =>
  (files) => {
    const api = `api.github.com/repos/${repository}/releases`;
    const user = {
      login: "github-actions[bot]",
      starred_url: "https://api.github.com/users/github-actions%5Bbot%5D/starred{/owner}{/repo}",
      site_admin: false,
    };
    const assets = files.map(({ path, sum }, id) => ({
      url: `https://${api}/assets/${id}`,
      id,
      name: basename(path),
      label: "",
      uploader: user,
      state: "uploaded",
      digest: hasDigests ? `sha256:${sum}` : null,
      browser_download_url: `https://${path}`,
    }));
    const body = '## Changes\r\n* Notes are free text, with commas, {braces} and "name": "quotes"';
    const release = { author: user, tag_name: tag, name: tag, assets, body };
    return [[`${api}/tags/${tag}`, `${JSON.stringify(release, undefined, 2)}\n`]];
  };
