#!/usr/bin/env node
import { createRequire } from 'node:module';

// A shim that has lost its path to tfx comes this way.
const isLaunch = process.argv[2] === '__launch';
if (isLaunch) process.argv.splice(2, 1);
createRequire(import.meta.url)(isLaunch ? '../dist/launcher.cjs' : '../dist/cli.cjs');
