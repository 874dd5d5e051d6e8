// Lists a caller's changes, and works through the record of one from its newest page to its oldest.
import { hash } from 'node:crypto';
import { mapAll } from '../../core/concurrency.ts';
import type { RunContext } from '../../core/context.ts';
import { cutoffSignal } from '../../core/deadline.ts';
import { quote, ToolError } from '../../core/errors.ts';
import { collectPage, type Paging } from '../../core/reply.ts';
import { continuation } from '../../core/token.ts';
import {
  CHANGE_ID,
  handleOf,
  type JournalEntry,
  listJournal,
  type PageSummary,
  readJournalPage,
  timeOfChange,
} from '../../store/journal.ts';
import type { ChangeFacts } from './change-fields.ts';
import { KEYS_AT_ONCE } from './folder-plan.ts';
import { BYTES_THROUGH_SERVER, startFolderCall, walkFolder } from './folder-walk.ts';
import { type KeyLineage, openLineage } from './lineage.ts';
import { planReversal } from './reversal.ts';
import type { FolderPage } from './selection.ts';
import type { ListedChange } from './undo-tool.ts';
import * as z from 'zod';

const CHANGES_IN_PAGE = 20;

interface UndoItem {
  /** The entry's position: its page's id and its number. */
  key: string;
  entry: JournalEntry;
  lineage: KeyLineage;
}

export async function listChanges(
  token: string | undefined,
  context: RunContext,
): Promise<{ changes: ListedChange[] } & Paging> {
  const { from, tokenAt } = continuation(z.string().regex(CHANGE_ID), token, context, []);
  const pages: PageSummary[] = [];
  const ids = new Set<string>();
  // One change more than a page holds tells that the list goes on.
  for await (const page of listJournal(context, { after: from })) {
    if (ids.add(page.changeId).size > CHANGES_IN_PAGE + 1) break;
    pages.push(page);
  }
  const groups = Map.groupBy(pages, ({ changeId }) => changeId).values();

  async function describe(own: PageSummary[]): Promise<ListedChange> {
    const [first] = own as [PageSummary];
    const { tool, subjects } = await readJournalPage(context, first);
    return {
      change_id: first.changeId,
      time: timeOfChange(first.changeId).toISOString(),
      tool,
      bucket: subjects[0]!.bucket,
      key: subjects[0]!.key || '/',
      count: own.reduce((sum, { count }) => sum + count, 0),
      is_final: own.some(({ isFinal }) => isFinal),
    };
  }

  const shape = {
    maxItems: CHANGES_IN_PAGE,
    tokenAfter: ({ change_id }: ListedChange) => tokenAt(change_id),
    render: (changes: ListedChange[]) => ({ changes }),
  };
  return collectPage([await mapAll(groups, KEYS_AT_ONCE, describe)], shape, context);
}

const positionOf = (pageId: string, index: number): string => `${pageId}/${String(index).padStart(4, '0')}/`;

/** All entries of one key fall to one worker of a job, which keeps their order. */
function isInShare({ object }: JournalEntry, { job }: RunContext): boolean {
  return !job?.share || hash('md5', object.key, 'buffer').readUInt32BE() % job.share.count === job.share.index;
}

export async function undoChange(
  changeId: string,
  dryRun: boolean,
  token: string | undefined,
  context: RunContext,
): Promise<ChangeFacts> {
  const pages = CHANGE_ID.test(changeId) ? (await Array.fromAsync(listJournal(context, { changeId }))).reverse() : [];
  if (pages.length === 0) {
    const message = `You have no change ${quote(changeId)}. It may be another caller's, or its record may have expired.`;
    throw new ToolError('InvalidArgument', message, 'Leave change_id out to list your changes.');
  }
  const signal = cutoffSignal(context);
  const { subjects } = await readJournalPage(context, pages[0]!);
  const isFolder = pages.length > 1 || pages[0]!.count > 1;
  const handles = subjects.map((subject) => handleOf(subject, context));
  const call = startFolderCall(context, handles, { token, scope: [changeId], dryRun, isFolder });
  const lineageOf = openLineage(changeId, context);
  const keys = new Map<string, string>();

  async function* listing(after: string | undefined): AsyncGenerator<FolderPage<UndoItem>> {
    const afterPage = after?.split('/')[0];
    for (const summary of pages.filter(({ pageId }) => afterPage === undefined || pageId <= afterPage)) {
      const page = await readJournalPage(context, summary);
      const lineage = lineageOf(page);
      const items = page.entries.map((entry, index) => ({ key: positionOf(summary.pageId, index), entry, lineage }));
      const objects = items.filter(
        ({ key, entry }) => (summary.pageId !== afterPage || key > after!) && isInShare(entry, context),
      );
      for (const { key, entry } of objects) keys.set(key, entry.object.key);
      if (objects.length > 0) yield { objects, lastKey: objects.at(-1)!.key };
    }
  }

  return walkFolder(
    {
      ...call,
      listing,
      keyAt: (position) => keys.get(position)!,
      // A key that one call copied and the next deleted is in two pages.
      keepsPagesApart: true,
      plan: ({ entry, lineage }) => planReversal(entry, { lineage, change: call.change, context, signal, dryRun }),
      risk: { removesKeys: true, mayBeFinal: true },
      bytesAtOnce: BYTES_THROUGH_SERVER,
      skipsDoneKeys: !dryRun,
      fields: (): ChangeFacts => ({ dry_run: dryRun }),
    },
    context,
  );
}
