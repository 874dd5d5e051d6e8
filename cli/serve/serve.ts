import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { checkDisabledTools, loadTenantFile, needsStateBucket } from '../../lambda/internal.ts';
import { readableLog } from '../call-line.ts';
import { clientSettings, describeSettings } from '../client-settings.ts';
import { DEFAULT_PORT, type OptionsOf } from '../commands.ts';
import { startHost } from '../host/host.ts';
import { IS_CHECKOUT, PACKAGE_ROOT } from '../package-root.ts';
import { UsageError } from '../usage-error.ts';
import type { Served } from './demo.ts';
import { addLocalState, announceLocalState } from './local-state.ts';

/** The installed package ships its bundle, and may lie in a folder that cannot be written to. */
async function findBundle(): Promise<string> {
  if (IS_CHECKOUT) {
    await promisify(execFile)(process.execPath, ['cli/scripts/build.ts', '--if-changed'], { cwd: PACKAGE_ROOT }).catch(
      (error: Error) => {
        throw new UsageError(error.message);
      },
    );
  }
  return `${PACKAGE_ROOT}dist/lambda/handler.mjs`;
}

async function chooseTenant({ config: file, dir }: OptionsOf<'serve'>): Promise<Served> {
  if (file === undefined) {
    const { serveFolder, serveSamples } = await import('./demo.ts');
    return dir === undefined ? serveSamples() : serveFolder(dir);
  }
  const { config, tenant } = loadTenantFile(file);
  checkDisabledTools(tenant, file);
  const about = `Tenant ${tenant.name}: ${tenant.read_only ? 'read-only' : 'may write'}, auth mode ${tenant.auth.mode}.`;
  if (!needsStateBucket(tenant)) return { config, env: process.env, about };

  const { endpoint } = await (await import('../store/embedded-store.ts')).startEmbeddedStore();
  if (tenant.approval) announceLocalState(file, endpoint);
  const env = { ...process.env, ...(await addLocalState(endpoint)) };
  return { config, env, about: `${about}\nIts state is in memory: no change can be undone once this server stops.` };
}

function printReadably(line: string): void {
  const text = readableLog(line);
  if (text !== undefined) console.log(text);
}

export async function serve(options: OptionsOf<'serve'>): Promise<void> {
  const { port = String(DEFAULT_PORT), log = process.stdout.isTTY ? 'text' : 'json' } = options;
  if (!/^\d+$/.test(port) || Number(port) > 65_535) throw new UsageError('--port takes a number from 0 to 65535.');
  if (log !== 'text' && log !== 'json') throw new UsageError('--log takes text or json.');
  if (options.config && options.dir)
    throw new UsageError('Give either --config or --dir: a tenant has its own storage.');

  const [{ config, env, about }, bundle] = await Promise.all([chooseTenant(options), findBundle()]);
  const onLog = log === 'text' ? printReadably : console.log;
  const host = await startHost({ config, env, bundle, onLog, port: Number(port) });
  process.on('exit', () => host.close());
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit());

  const mode = config.auth?.mode ?? 'bearer';
  const connecting =
    mode === 'iam'
      ? 'Only a deployed Function URL checks signatures. To connect a client here, use auth mode bearer or none.'
      : describeSettings(clientSettings({ name: 's3', url: host.url, auth: { mode } }));
  console.error(`mcp-s3-lambda is serving ${host.url}\n${about}\n\n${connecting}\n\nCtrl-C stops it.\n`);
}
