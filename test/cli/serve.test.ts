import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readdirSync, readFileSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { MAX_FOLDER_SIZE } from '../../cli/serve/folder.ts';
import { agentAt } from '../support/host.ts';
import { embedded } from '../support/stores.ts';
import { folderWith, LAUNCHER, run, startServing } from './command.ts';

const SOON = { timeout: 20_000 };
// In a checkout, a start may build the bundle.
const PATIENT = { timeout: 180_000 };

describe('serve', PATIENT, () => {
  it('serves the samples, says how to connect, and ends every process on Ctrl-C', async () => {
    const TMPDIR = folderWith();
    const server = await startServing(['serve'], { env: { TMPDIR } });
    expect(server.output.stderr).toContain(`claude mcp add --transport http s3 ${server.url}`);
    // Calls at once start further instances.
    await Promise.all([1, 2, 3].map(() => server.call('s3_get_object', { bucket: 'samples', key: 'README.md' })));
    await expect.poll(() => server.output.stdout, SOON).toContain('"message":"audit"');

    server.signalGroup('SIGINT');
    expect((await server.ended).code).toBe(0);
    await expect.poll(() => server.signalGroup(0), SOON).toBe(false);
    await expect(fetch(server.url)).rejects.toThrow('fetch failed');
    expect(readdirSync(TMPDIR)).toEqual([]);
  });

  it('answers a port in use with one line, and leaves nothing behind', async () => {
    const other = createServer().listen(0, '127.0.0.1');
    onTestFinished(() => other.close());
    await once(other, 'listening');
    const [{ port }, TMPDIR] = [other.address(), folderWith()];
    expect(await run(['serve', '--port', String(port)], { env: { TMPDIR } })).toEqual({
      code: 1,
      stdout: '',
      stderr: expect.stringMatching(new RegExp(`^Port ${port} is in use.*--port\\.\\n$`)),
    });
    expect(readdirSync(TMPDIR)).toEqual([]);
  });

  it('finds a tenant file from where npm start was typed, and never prints the token', async () => {
    const bucket = await embedded.bucket({ 'a.txt': 'a' });
    const tenant = { connections: { main: embedded.connection }, rules: [{ bucket: bucket.name, allow: ['read'] }] };
    const server = await startServing(['--prefix', process.cwd(), 'start', '--', '--config', 'acme.json'], {
      program: 'npm',
      cwd: folderWith({ 'acme.json': JSON.stringify(tenant) }),
      env: { MCP_S3_TOKEN: 'open-sesame' },
    });
    const agent = agentAt(server.url, { token: 'open-sesame' });
    expect(await agent.call('s3_get_object', { bucket: bucket.name, key: 'a.txt' })).toMatchObject({ content: 'a' });

    server.signalGroup('SIGINT');
    const { stdout, stderr } = await server.ended;
    expect(stderr).toContain('Bearer $MCP_S3_TOKEN');
    expect(stdout + stderr).not.toContain('open-sesame');
  });

  it('writes one readable line for each call, in which a key cannot steer the terminal', async () => {
    const server = await startServing(['serve', '--dir', folderWith({ 'a.txt': 'hello' }), '--log', 'text']);
    await server.call('s3_get_object', { bucket: 'files', key: 'a.txt' });
    await server.fails('AccessDenied', 's3_get_object', { bucket: 'other', key: '\u001b[2J\nb' });
    await expect
      .poll(() => server.output.stdout.trimEnd().split('\n'), SOON)
      .toEqual([
        expect.stringMatching(/^\d\d:\d\d:\d\d +s3_get_object +s3:\/\/files\/a\.txt +ok \(\d+ ms, read 5 bytes\)$/),
        expect.stringContaining('s3://other/\\u001b[2J\\u000ab  AccessDenied'),
      ]);
  });
});

describe('serve --dir', PATIENT, () => {
  it('copies the files, names what it left out, and never changes the folder', async () => {
    const names = ['.hidden', 'a b/r%20x+&<é>?.txt', 'deep/er/日本語.csv', 'empty'];
    const folder = folderWith(Object.fromEntries(names.map((name) => [name, name === 'empty' ? '' : name])));
    symlinkSync(folderWith({ 'outside.txt': 'private' }), join(folder, 'link'));
    execFileSync('mkfifo', [join(folder, 'pipe')]);
    for (const name of ['huge.bin', 'line\nbreak', 'a\\..\\b']) writeFileSync(join(folder, name), '');
    truncateSync(join(folder, 'huge.bin'), MAX_FOLDER_SIZE + 1);

    const server = await startServing(['serve', '--dir', '.'], { cwd: folder });
    expect(server.output.stderr).toContain('Copied 4 files');
    expect(server.output.stderr.match(/^Left out.*/gm).sort()).toEqual([
      'Left out, a symbolic link: link',
      'Left out, not a regular file: pipe',
      'Left out, past the limit of 1 GB in all: huge.bin',
      'Left out, the name cannot be a key: a\\..\\b, line\\u000abreak',
    ]);
    const bucket = 'files';
    expect((await server.call('s3_list_objects', { bucket })).objects.map(({ key }) => key)).toEqual(names);
    expect(await server.call('s3_get_object', { bucket, key: names[1] })).toMatchObject({ content: names[1] });

    const before = readdirSync(folder);
    await server.call('s3_put_object', { bucket, key: '.hidden', content: 'changed', overwrite: true });
    await server.call('s3_delete_object', { bucket, key: 'empty' });
    expect([readdirSync(folder), readFileSync(join(folder, '.hidden'), 'utf8')]).toEqual([before, '.hidden']);
  });

  // Only Linux takes a name that is not UTF-8.
  it.skipIf(process.platform !== 'linux')('goes on past what it cannot read', async () => {
    const folder = folderWith({ 'locked.txt': 'a', 'open.txt': 'b' });
    chmodSync(join(folder, 'locked.txt'), 0);
    writeFileSync(Buffer.from(`${folder}/caf\xe9`, 'latin1'), 'c');
    // Root can read anything, unless it gives that up.
    const asUser = process.getuid() === 0 ? ['--bounding-set=-dac_override,-dac_read_search'] : [];
    const { output } = await startServing([...asUser, LAUNCHER, 'serve', '--dir', folder], { program: 'setpriv' });
    expect(output.stderr).toMatch(/Copied 1 file,.*cannot be a key: caf.*unreadable \(EACCES\): locked\.txt/s);
  });

  it('says when there is no such folder', async () => {
    const { code, stderr } = await run(['serve', '--dir', 'nowhere']);
    expect([code, stderr]).toEqual([1, '--dir nowhere: there is no such folder\n']);
  });
});
