import type { Context } from '../base/context.js';
import type { Finding, Place } from '../errors.js';
import type { Resolution } from '../resolve/resolution.js';
import type { Engine } from '../tools/index.js';

/** The directory that a rule judges. */
export interface Subject {
  context: Context;
  directory: string;
  /** The engine first. A tool that cannot be resolved is missing. */
  resolutions: Resolution[];
  /** Absent when it cannot be resolved. */
  engine?: Engine;
}

/** What a rule found. It takes the rule's code and severity, unless it has its own. */
export interface Problem extends Place {
  message: string;
}

export interface Rule extends Pick<Finding, 'code' | 'severity'> {
  /** A `TfxError` that it throws becomes an error among the findings. */
  find: (subject: Subject) => Problem[] | Promise<Problem[]>;
}
