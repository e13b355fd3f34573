import { spawnSync } from 'node:child_process';

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

function timeOnce({ argv: [program, ...args], cwd, env, before }) {
  before?.();
  const start = performance.now();
  const { status, stderr } = spawnSync(program, args, { cwd, env, stdio: ['ignore', 'ignore', 'pipe'] });
  const elapsed = performance.now() - start;
  if (status !== 0) throw new Error(`${program} ended with status ${status}: ${stderr}`);
  return elapsed;
}

/**
 * The median milliseconds of each job. They run in turns, so that other load on the machine falls on all alike.
 * A job is `{ argv, cwd, env, before }`.
 */
export function timeInTurns(jobs, rounds) {
  const times = jobs.map(() => []);
  for (let round = 0; round < rounds; round++) jobs.forEach((job, index) => times[index].push(timeOnce(job)));
  return times.map(median);
}

// Node takes about as long to start a process as a warm shim takes to run, which would flatter the ratio.
// So a small shell starts these, and reads the clock itself.
const SHELL_TIMER = `rounds=$1; shift
while ((rounds--)); do
  for ((job = 1; job <= $#; job++)); do
    eval "argv=(\${!job})"
    start=$EPOCHREALTIME; "\${argv[@]}" >/dev/null || exit; end=$EPOCHREALTIME
    echo "$job $start $end"
  done
done`;

/** The same for command lines that take a few milliseconds. Needs bash 5. */
export function timeQuickCommands(commandLines, rounds, { cwd, env }) {
  const args = ['-c', SHELL_TIMER, 'timer', String(rounds), ...commandLines];
  const { status, stdout, stderr } = spawnSync('bash', args, {
    cwd,
    env,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  if (status !== 0) throw new Error(`a timed command ended with status ${status}: ${stderr}`);
  const samples = stdout
    .trim()
    .split('\n')
    .map((line) => line.split(' ').map(Number));
  return commandLines.map((_, index) =>
    median(samples.filter(([job]) => job === index + 1).map(([, start, end]) => (end - start) * 1000)),
  );
}

export function ratioRow(work, against, [ours, theirs], targets = {}) {
  const shown = (time) => `${time.toFixed(time < 20 ? 2 : 0)} ms`;
  return {
    work,
    against,
    value: ours / theirs,
    unit: 'x',
    ...targets,
    detail: `${shown(ours)} against ${shown(theirs)}`,
  };
}
