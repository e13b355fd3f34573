export { judgePolicy } from './policies.js';
export type { Bound, Policy } from './policies.js';
