// Shims name this file, so it stays where it is in every release. src/shim/launcher.ts names the arguments.
const { dirname, isAbsolute } = require('node:path');

const memo = process.argv[5] ?? '';
require('./run-bundle.js')('launcher', isAbsolute(memo) ? dirname(memo) : undefined);
