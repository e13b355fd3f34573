#!/usr/bin/env node
// CommonJS, because starting the ES module loader takes longer than most commands do.

// A shim that has lost its path to tfx comes this way.
const isLaunch = process.argv[2] === '__launch';
if (isLaunch) process.argv.splice(2, 1);
require('./run-bundle.js')(isLaunch ? 'launcher' : 'cli');
