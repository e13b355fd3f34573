export type EngineName = 'terraform' | 'tofu';
export type ToolName = EngineName | 'terragrunt';

/** All that differs between the tools. */
export interface Tool {
  /** Also the name of its program and of its shim. */
  name: ToolName;
  /** As its makers write it. */
  title: string;
  aliases: readonly string[];
  versionFile: string;
  /** Its names in `.tool-versions` and `mise.toml`, the usual one first. */
  pluginNames: readonly string[];
  /** tenv's and tfenv's variables for a version that beats every pin. */
  peerVersionVariables: readonly string[];
  /** Their variables for the user's default. */
  peerDefaultVariables: readonly string[];
  /** Finds the version in what the program prints for `--version`. */
  banner: RegExp;
}

export interface Engine extends Tool {
  name: EngineName;
  /** Where a provider source without a host points. */
  registryHost: string;
  /** The last release under an open-source licence, where later ones are not. */
  lastOpenSource?: string;
}
