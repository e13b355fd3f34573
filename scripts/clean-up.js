/** Gives a script what a test gets from its context: `t.after`, which also runs on Ctrl-C. */
export async function withCleanUp(work) {
  const steps = [];
  const cleanUp = async () => {
    while (steps.length > 0) await steps.pop()();
  };
  const interrupted = () => cleanUp().finally(() => process.exit(130));
  process.once('SIGINT', interrupted);
  try {
    return await work({ after: (step) => steps.push(step) });
  } finally {
    process.off('SIGINT', interrupted);
    await cleanUp();
  }
}
