import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startEmbeddedStore } from '../../cli/store/embedded-store.ts';
import { startMinio } from './minio.ts';
import { installProgram, locate } from './programs.ts';

const TESTED_ONLY_WITH = {
  minio: 'that racing and interrupted writes lose nothing, that no version is destroyed, signatures, the IAM policy',
  weed: 'conditions on copies and deletes',
  moto_server: 'assumed roles, secrets, thawing archived objects, deploying',
  'trino-server': 'queries on Athena',
};

function warnOfSkippedTests() {
  const missing = Object.entries(TESTED_ONLY_WITH).filter(([program]) => !locate(program));
  if (missing.length === 0) return;
  const lines = missing.map(([program, guarantees]) => `NOT TESTED, because ${program} is missing: ${guarantees}.`);
  const fix = 'conda-forge has them as minio-server, seaweedfs, moto and trino-server. Put them on PATH.';
  console.error(['', '!'.repeat(100), ...lines, fix, '!'.repeat(100), ''].join('\n'));
}

export default async function setup({ provide }) {
  installProgram('minio', 'minio-server');
  // Workers are killed rather than ended, so what they would remove on exit has to go with this folder.
  const scratch = mkdtempSync(join(tmpdir(), 'mcp-s3-'));
  process.env.TMPDIR = scratch;
  // Every command and CDK app that a test starts would otherwise strip and compile the same files.
  process.env.NODE_COMPILE_CACHE = join(scratch, 'compile-cache');
  const [embedded, minio] = await Promise.all([
    startEmbeddedStore(),
    startMinio(),
    import('../../cli/scripts/build.ts'),
  ]);
  provide('endpoints', { embedded: embedded.endpoint, ...(minio && { minio: minio.endpoint }) });
  return async () => {
    await Promise.all([embedded.close(), minio?.stop()]);
    rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
    // After the summary, where it is seen.
    warnOfSkippedTests();
  };
}
