// npm run build. With --if-changed, a bundle that is newer than all its sources stays.
import { existsSync, globSync, statSync, utimesSync, writeFileSync } from 'node:fs';

const SOURCES = ['{app,lambda,infra/bundling}/**', 'package.json', 'node_modules/.package-lock.json'];
/** It has the time at which the last build began. */
const STAMP = 'dist/built';

const timeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? Infinity;

function isCurrent(): boolean {
  const builtAt = statSync(STAMP, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return existsSync('dist/lambda/handler.mjs') && globSync(SOURCES).every((path) => timeOf(path) < builtAt);
}

if (!process.argv.includes('--if-changed') || !isCurrent()) {
  const start = new Date();
  await (await import('../../infra/bundling/bundle.ts')).bundleHandler({ outdir: 'dist/lambda' });
  writeFileSync(STAMP, '');
  utimesSync(STAMP, start, start);
}
