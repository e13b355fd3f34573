import { dirname } from 'node:path';
import { asText, scopeWithLocals } from '../../hcl/evaluate.js';
import type { Scope } from '../../hcl/evaluate.js';
import type { Body } from '../../hcl/syntax.js';
import { directoriesUpFrom, isRepositoryTop } from '../../base/directories.js';
import type { Recorder } from '../../base/recorder.js';
import type { SourceFile } from '../source-file.js';
import { firstFile, UNIT_FILES } from './layout.js';

export { UNIT_FILES as TERRAGRUNT_FILES };

/**
 * A file's local values, and the functions that paths are usually made of. `get_env` is for values that
 * reach no message, and that are unlikely to be secret, since a memo keeps what it reads.
 */
export function terragruntScope(
  recorder: Recorder,
  unit: string,
  file: SourceFile,
  readsVariables = false,
): Scope {
  const locals = (): Body['attributes'] => file.body.blocks('locals').flatMap(({ body }) => body.attributes);
  return scopeWithLocals(locals, (name, args) => {
    const [first, fallback] = args.map(asText);
    switch (name) {
      case 'find_in_parent_folders':
        return (
          firstFile(recorder, directoriesUpFrom(unit).slice(1), first ? [first] : UNIT_FILES) ?? fallback
        );
      case 'get_terragrunt_dir':
      case 'get_original_terragrunt_dir':
        return unit;
      case 'get_parent_terragrunt_dir':
        return dirname(file.path);
      case 'get_repo_root':
      case 'get_path_to_repo_root':
        return directoriesUpFrom(unit).find((directory) => isRepositoryTop(recorder, directory));
      case 'get_env':
        return readsVariables && first ? (recorder.variable(first) ?? fallback) : undefined;
      case 'dirname':
        return first && dirname(first);
      default:
        return undefined;
    }
  });
}
