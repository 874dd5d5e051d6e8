import { quote, ToolError } from '../../core/errors.ts';
import { describeKey } from '../../core/keys.ts';
import type { TableContext } from '../../formats/rows/context.ts';
import { declaredPartitions, folderPartitions, type Partitions } from '../partitions.ts';
import { checkExclusions, isExcluded } from './exclusions.ts';
import { SOURCES } from './list.ts';
import { plainFiles } from './plain.ts';
import type { SourceContext, SourceEntry, TableFiles, TableLocation } from './source.ts';

export interface ResolvedTable extends TableFiles {
  name: string;
  partitions: Partitions;
}

function checkHistory({ asOf }: TableLocation, { format, hasHistory }: SourceEntry): void {
  if (asOf === undefined || hasHistory) return;
  const hint = 'Leave as_of out, or choose with modified_before.';
  throw new ToolError('InvalidArgument', `A table of the format ${quote(format)} takes no as_of.`, hint);
}

async function claim(ctx: SourceContext): Promise<TableFiles> {
  const { location } = ctx;
  const { bucket, format, firstObjects } = location;
  const named = SOURCES.find((entry) => entry.format === format);
  if (named) checkHistory(location, named);
  const isLikely = ({ keys }: SourceEntry): boolean =>
    format === undefined && firstObjects.some(({ key }) => keys?.test(key));
  // Formats that share a source are asked once.
  for (const [load, [entry]] of Map.groupBy(named ? [named] : SOURCES.filter(isLikely), (one) => one.load)) {
    const table = await (await load())(ctx);
    if (!table) continue;
    checkHistory(location, entry!);
    return { format: entry!.format, ...table };
  }
  if (!named) return plainFiles(ctx);
  throw new ToolError(
    'Unsupported',
    `${describeKey({ bucket, key: location.key ?? location.prefix ?? '' })} is not a table of the format ${quote(named.format)}.`,
    "Pass the table's own folder as prefix, or leave format out.",
  );
}

/** Which files a request means. Plain files have no `format`: their readers say what they are. */
export async function resolveTable(location: TableLocation, ctx: TableContext): Promise<ResolvedTable> {
  checkExclusions(location, ctx.options);
  const narrow: TableLocation['narrow'] = (files) =>
    location.narrow(files).filter(({ key }) => !isExcluded(ctx.options, key));
  const table = await claim({ ...ctx, location: { ...location, narrow } });
  const { files, schema } = table;
  return {
    ...table,
    name: location.name,
    partitions: schema
      ? declaredPartitions(files, schema)
      : folderPartitions(
          files.map(({ key }) => key),
          ctx.options,
        ),
  };
}
