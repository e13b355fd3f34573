export { INTERRUPTION_MARK, marked } from './parse.js';
