import { convert } from "../../cli/init/convert";
import { loadCluster } from "../../core/config";
import { Project } from "./project";

export async function convertedAt(path) {
  const { config, left } = await convert(path);
  return {
    config,
    left: left.filter((line) => !line.includes("DNS cache")),
    load: () => loadCluster(JSON.parse(JSON.stringify(config)), "."),
  };
}

/** The files are saved as Windows saves them, unless they are to be run. */
export async function converted(files, from = "") {
  const project = new Project();
  try {
    for (const [name, text] of Object.entries(files))
      project.write(`site/${name}`, /^(#!|\$ANS)/.test(text) ? text : `\uFEFF${text.replaceAll("\n", "\r\n")}`, 0o755);
    return await convertedAt(project.path("site", from));
  } finally {
    project.remove();
  }
}
