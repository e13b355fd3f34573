// Shims name this file, so it stays where it is in every release.
require('./run-bundle.js')('launcher');
