import { createInterface } from "node:readline/promises";
import { refuse } from "../core/config";

export async function confirm(command: string, question: string): Promise<void> {
  if (!process.stdin.isTTY) refuse(command, "there is no terminal to confirm it on", "Add --yes");
  const terminal = createInterface(process.stdin, process.stdout);
  // Ctrl-C and Ctrl-D close the terminal with no answer.
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const answer = await Promise.race([terminal.question(`${question} Type yes to go on: `), closed]).finally(() =>
    terminal.close(),
  );
  if (answer.trim().toLowerCase() !== "yes") throw new Error("Nothing was touched.");
}
