// The standalone program's entry. It is both the command line and, when a shim starts it, the launcher.
import { readLinkRecord, renewLink } from './shim/setup/windows-links.js';
import { foregroundArguments } from './shim/setup/windows-scripts.js';

const { argv, execPath } = process;
// The runtime's own warnings would break the silence of a version probe.
process.removeAllListeners('warning');

const link = process.platform === 'win32' ? readLinkRecord(execPath) : undefined;
if (link) {
  try {
    renewLink(execPath, link.program);
  } catch {
    // tfx.exe has gone or the directory is read-only, and this link is a whole tfx.
  }
  // Any shim that this call writes is to name tfx.exe, and not this link.
  process.execPath = link.program;
  argv.splice(2, 0, ...foregroundArguments(link.format, link.shim, link.home));
  void import('./shim/launcher.js');
} else if (argv[2] === '__launch') {
  argv.splice(2, 1);
  void import('./shim/launcher.js');
} else {
  void import('./main.js');
}
