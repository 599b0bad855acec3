// On Windows, Pulumi would hand Slipway's commands to cmd.exe, and the scripts' paths would not match.
if (process.platform === "win32") {
  console.error("Slipway does not run on Windows. Run it in WSL 2, or on Linux or macOS.");
  process.exit(1);
}
