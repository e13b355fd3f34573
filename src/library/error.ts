import { TfxError as CodedError } from '../errors.js';
import type { ErrorDetails } from '../errors.js';

/** A failure that the caller can act on. A later release may add codes, so here a code is any string. */
export interface TfxError extends Omit<CodedError, 'code'> {
  readonly code: string;
}

export const TfxError = CodedError as new (code: string, message: string, details?: ErrorDetails) => TfxError;
