process.env.SLIPWAY_SOURCES = "registries";
// The first scenario on a new machine builds the lab's programs.
jest.setTimeout((expect.getState().testPath.includes("/tests/lab/") ? 40 : 3) * 60_000);
