export { UNIT_FILES as TERRAGRUNT_FILES } from './layout.js';
