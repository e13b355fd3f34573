// The authorities that tfx trusts: Node's own, and those that the engines find on the machine.
import { X509Certificate } from 'node:crypto';
import { delimiter, join } from 'node:path';
import tls from 'node:tls';
import { Recorder } from '../base/recorder.js';
import type { Environment } from '../base/recorder.js';
import { decodeText } from '../base/text.js';

const MAX_BUNDLE_BYTES = 16 * 1024 * 1024;
// Where Go looks on Linux and the BSDs, unless SSL_CERT_FILE or SSL_CERT_DIR says otherwise.
const SYSTEM_FILES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/tls/cacert.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
  '/usr/local/etc/ssl/cert.pem',
];
const SYSTEM_DIRECTORIES = ['/etc/ssl/certs', '/etc/pki/tls/certs'];

/** As in the engines, what cannot be read adds nothing. */
function orNone(read: () => string[]): string[] {
  try {
    return read();
  } catch {
    return [];
  }
}

/** Each on its own and without line breaks, so that a broken one costs no other, and copies are alike. */
function certificatesIn(text: string): string[] {
  const bodies = text.matchAll(/-----BEGIN CERTIFICATE-----([^-]*)-----END CERTIFICATE-----/g);
  return Array.from(bodies, ([, body]) => body!.replace(/\s/g, ''));
}

/** The keychain of macOS and the store of Windows, which Node reads from 22.15 on. */
function systemStore(): readonly string[] {
  const { getCACertificates } = tls as { getCACertificates?: (type: string) => string[] };
  return ['darwin', 'win32'].includes(process.platform) ? (getCACertificates?.('system') ?? []) : [];
}

export function trustedAuthorities(env: Environment): string[] {
  // A recorder of its own: certificates decide no version.
  const recorder = new Recorder({});
  const directories = env.SSL_CERT_DIR ? env.SSL_CERT_DIR.split(delimiter) : SYSTEM_DIRECTORIES;
  const files = [
    ...(env.SSL_CERT_FILE ? [env.SSL_CERT_FILE] : SYSTEM_FILES),
    ...directories.flatMap((each) => orNone(() => recorder.list(each).map((name) => join(each, name)))),
    ...(env.NODE_EXTRA_CA_CERTS ? [env.NODE_EXTRA_CA_CERTS] : []),
  ];
  const texts = files.flatMap((path) =>
    orNone(() => [decodeText(recorder.read(path, MAX_BUNDLE_BYTES) ?? Buffer.alloc(0)).text]),
  );
  const builtIn = new Set(tls.rootCertificates.flatMap(certificatesIn));
  const added = [...new Set([...systemStore(), ...texts].flatMap(certificatesIn))].filter(
    (body) => !builtIn.has(body),
  );
  // Bun refuses the whole list for one broken certificate.
  const sound = added.flatMap((body) =>
    orNone(() => [new X509Certificate(Buffer.from(body, 'base64')).toString()]),
  );
  return [...tls.rootCertificates, ...sound];
}
