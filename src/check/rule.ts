import type { Context } from '../base/context.js';
import type { Finding, Note, Place } from '../errors.js';
import type { Resolution } from '../resolve/resolution.js';
import type { Engine, Tool } from '../tools/index.js';

/** Anything that `check` has to say. */
export type Remark = Finding | Note;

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
  severity?: Remark['severity'];
}

export interface Rule extends Pick<Remark, 'code' | 'severity'> {
  /** A `TfxError` that it throws becomes an error among the findings, or a note if the rule gives notes. */
  find: (subject: Subject) => Problem[] | Promise<Problem[]>;
}

/** A project may leave a tool that has no shim by default to some other manager, so advice on it fails nothing. */
export function adviceOn(tool: Tool): Remark['severity'] {
  return tool.hasDefaultShim ? 'warning' : 'note';
}
