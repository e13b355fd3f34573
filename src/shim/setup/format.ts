export { SHIM_FORMAT } from './scripts.js';
