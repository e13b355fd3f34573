// Shims name this file, so it stays where it is in every release. src/shim/launcher.ts names the arguments.
require('./run-bundle.js')('launcher');
