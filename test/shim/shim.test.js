import { describe } from 'node:test';
import { testShims } from '../support/shim-behaviour.js';

describe('the shims', { concurrency: 2 }, () => testShims());
