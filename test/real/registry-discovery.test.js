import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import test from 'node:test';
import { startServer } from '../support/mirror.js';
import { needs, systemProgram } from '../support/optional.js';
import { startRegistries } from '../support/registries.js';
import { thisPlatform } from '../support/releases.js';
import { sandbox, succeeded } from '../support/sandbox.js';

const openssl = systemProgram('openssl');
const built = (path) => JSON.stringify(new URL(`../../dist/${path}`, import.meta.url));

// Discovery needs HTTPS, and a host on loopback.
const CLIENT = `
import { Registry } from ${built('providers/registry.js')};
import { createContext } from ${built('base/context.js')};
import { readCliConfig } from ${built('providers/cli-config.js')};
import { tofu } from ${built('tools/index.js')};
const context = createContext({ env: process.env, cwd: process.cwd() });
const registry = new Registry(context, readCliConfig(context, tofu), process.argv[1]);
console.log(String((await registry.packageOf({ name: 'acme/dns', version: '1.0.0' }, process.argv[2])).url));
`;

test(
  'without a host block, a registry is found by discovery, also through a redirect',
  needs(openssl),
  async (t) => {
    const box = sandbox(t);
    const request =
      'req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
    execFileSync(openssl, request.split(' '), { cwd: box.project, stdio: 'pipe' });
    const tls = { key: box.read('key'), cert: box.read('cert') };
    const { tofu } = await startRegistries(t, [{ name: 'acme/dns', version: '1.0.0' }], { tls });
    const front = await startServer(
      t,
      ({ url }, response) => response.writeHead(302, { location: tofu.url + url }).end(),
      tls,
    );

    for (const { url } of [tofu, front]) {
      const args = ['--input-type=module', '--eval', CLIENT, new URL(url).host, thisPlatform];
      const { stdout } = succeeded(
        await box.run(process.execPath, args, { env: { NODE_EXTRA_CA_CERTS: box.path('cert') } }),
      );
      assert.equal(
        stdout,
        `${tofu.url}/files/acme/dns/1.0.0/terraform-provider-dns_1.0.0_${thisPlatform}.zip\n`,
      );
    }
  },
);
