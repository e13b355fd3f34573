// The settings of Atlantis, aqua and dev containers.
import { findTool, terraform } from '../../tools/index.js';
import { slice, toolOfPackage, versionIn } from './statement.js';
import type { Statement } from './statement.js';
import { at, entriesOf, itemsOf, textAt } from './tree.js';
import type { Tree } from './tree.js';

export function atlantisVersions(config: Tree): Statement[] {
  return itemsOf(at(config, 'projects')).flatMap((project) => {
    const engine = findTool(textAt(project, 'terraform_distribution')?.text ?? terraform.name);
    const directories = [textAt(project, 'dir')?.text ?? '.'];
    const found = versionIn(textAt(project, 'terraform_version'), engine);
    return found.map((statement) => ({ ...statement, directories, shallow: true }));
  });
}

/** A package is `name: owner/tool@v1.2.3`, or has its `version` apart. */
export function aquaVersions(config: Tree): Statement[] {
  return itemsOf(at(config, 'packages')).flatMap((item) => {
    const written = textAt(item, 'name');
    if (!written) return [];
    const [name = '', suffix] = written.text.split('@');
    return versionIn(suffix ? slice(written, name.length + 1) : textAt(item, 'version'), toolOfPackage(name));
  });
}

/** A feature is named for a tool. Terraform's has an option for each other tool that it installs. */
export function devcontainerVersions(config: Tree): Statement[] {
  return entriesOf(at(config, 'features')).flatMap(([id, options]) => {
    const tool = findTool(id.split('/').at(-1)!.split(/[:@]/)[0]!);
    if (!tool) return [];
    return [
      ...versionIn(textAt(options) ?? textAt(options, 'version'), tool),
      ...entriesOf(options).flatMap(([option, value]) => versionIn(textAt(value), findTool(option))),
    ];
  });
}
