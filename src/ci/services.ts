import { TfxError } from '../errors.js';
import { didYouMean, quoted } from '../base/text.js';
import type { Environment } from '../base/recorder.js';
import { azure } from './azure.js';
import { github } from './github.js';
import type { Service } from './service.js';
import { circleci, shell } from './shell.js';

export const SERVICES = [github, azure, circleci, shell];

/** The service of that name, or else the one that this job runs on. */
export function findService(env: Environment, name?: string): Service {
  const service = SERVICES.find((each) => (name === undefined ? each.isRunning(env) : each.name === name));
  if (service) return service;
  const names = SERVICES.map((each) => each.name);
  throw new TfxError('unknown-service', `Unknown service ${quoted(name!)}.${didYouMean(name!, names)}`, {
    hint: `The services are: ${names.join(', ')}. GitLab, Jenkins and Dockerfiles use shell.`,
  });
}
