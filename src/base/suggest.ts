export { didYouMean } from './text.js';
