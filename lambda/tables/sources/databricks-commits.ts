// Databricks names each plain file after its job, and marks the job in the file's folder: `_started_ID`, and then
// `_committed_ID` with the files that it added and removed. Files of failed and overwritten jobs stay for days.
import * as z from 'zod';
import { quote } from '../../core/errors.ts';
import { counted } from '../../formats/rows/notes.ts';
import { addFileDoubt, isKeptByName, keeping } from './exclusions.ts';
import { folderOf } from './location.ts';
import { parseManifest, readManifests } from './manifests.ts';
import type { ListedObject, SourceContext, TableFiles } from './source.ts';

const commit = z.object({ added: z.array(z.string()), removed: z.array(z.string()).default([]) });

const jobOf = (key: string): string | undefined => /-tid-(\d+)-[^/]*$/.exec(key)?.[1];
const nameOf = (key: string): string => key.slice(folderOf(key).length);
/** A file may have been compressed since. */
const stemOf = (key: string): string => nameOf(key).replace(/\.(gz|zst|bz2)$/, '');
const markerOf = (key: string, state: 'started' | 'committed'): string => `${folderOf(key)}_${state}_${jobOf(key)}`;

/** Most commits add their job's files and remove none, which their size shows without a request. */
function mayLeaveOut({ size }: ListedObject, ofJob: string[] = [], inFolder: string[] = []): boolean {
  const plainSize = Buffer.byteLength(JSON.stringify({ added: ofJob.map(nameOf), removed: [] }));
  return size < plainSize || (size > plainSize && ofJob.length < inFolder.length);
}

export async function withoutUncommitted(
  ctx: SourceContext,
  table: TableFiles,
  markers: ListedObject[],
): Promise<TableFiles> {
  const written = table.files.map(({ key }) => key).filter(jobOf);
  const byFolder = Map.groupBy(written, folderOf);
  const byCommit = Map.groupBy(written, (key) => markerOf(key, 'committed'));
  const marked = new Set(markers.map(({ key }) => key));
  const commits = markers.filter(({ key, size }) => size > 0 && nameOf(key).startsWith('_committed_'));
  const open = commits.filter((one) => mayLeaveOut(one, byCommit.get(one.key), byFolder.get(folderOf(one.key))));
  const dead = await readManifests(ctx, open, (text, { key }) => {
    const { added, removed } = parseManifest(key, text, commit);
    const [own, gone] = [new Set(added.map(stemOf)), new Set(removed.map(stemOf))];
    const files = byFolder.get(folderOf(key)) ?? [];
    // If none has its name in the commit, they were renamed.
    const ofJob = files.some((file) => own.has(stemOf(file))) ? (byCommit.get(key) ?? []) : [];
    return [...files.filter((file) => gone.has(stemOf(file))), ...ofJob.filter((file) => !own.has(stemOf(file)))];
  });
  const unfinished = written.filter(
    (key) => marked.has(markerOf(key, 'started')) && !marked.has(markerOf(key, 'committed')),
  );
  const isOpen = (key: string): boolean => !isKeptByName(ctx.options, key);
  const strays = new Set(dead.filter(isOpen));
  // A copy of the folder may lack some markers.
  const doubted = unfinished.filter((key) => isOpen(key) && !strays.has(key));
  if (doubted[0])
    addFileDoubt(ctx, `${quote(doubted[0])} is of a job that has started and not committed.`, [
      ['Part of the table', keeping(doubted)],
      ['Not part of the table', doubted],
    ]);
  const [first] = strays;
  if (first === undefined) return table;
  ctx.notes.add(`Left out ${counted(strays.size, 'file')} of failed or overwritten jobs, such as ${quote(first)}.`);
  return { files: table.files.filter(({ key }) => !strays.has(key)), writeLog: markerOf(first, 'committed') };
}
