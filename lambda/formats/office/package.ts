// An Office file is a zip file of XML parts that name one another through relationships (ECMA-376, part 2).
import { posix } from 'node:path';
import { quote } from '../../core/errors.ts';
import { MB } from '../../core/limits.ts';
import { readBytes } from '../../core/objects.ts';
import { damaged, encrypted, tooLarge } from '../bytes/failures.ts';
import type { ByteSource } from '../bytes/source.ts';
import type { Unpacked } from '../format.ts';
import type { FileMember } from '../members.ts';
import { allElements, child, prefixed, strings } from './xml.ts';

/** The unpacked XML of a part whose text is held in memory: a document's body, or a workbook's strings. */
export const MAX_TEXT_PART_SIZE = 256 * MB;
/** The unpacked XML of any other part but a sheet, such as a slide or the styles. */
const MAX_SMALL_PART_SIZE = 32 * MB;
const MANIFEST = 'META-INF/manifest.xml';

/** Where Office itself puts the main part, by the name of its root element. */
const USUAL_PATHS = Object.entries({
  document: /^word\/document\d*\.xml$/i,
  presentation: /^ppt\/presentation\.xml$/i,
  workbook: /^xl\/workbook\.xml$/i,
});

export interface PackagePart {
  path: string;
  /** Unpacked. */
  size: number;
  open(limit?: number): ByteSource;
  links(): Promise<Link[]>;
}

export interface Link {
  id: string;
  /** The last segment of the relationship's type, such as `slide`. */
  type: string;
  /** As written, such as the URL of a hyperlink. */
  address: string;
  /** It points outside the file. */
  isExternal: boolean;
  /** Throws when the part is missing. */
  target(): PackagePart;
}

export function linked(links: Link[], type: string): PackagePart[] {
  return links.filter((link) => link.type === type).map((link) => link.target());
}

interface Parts {
  paths: string[];
  /** Throws when the part is missing. */
  partAt: (path: string) => PackagePart;
  linksOf: (path: string) => Promise<Link[]>;
}

type Package = Pick<Unpacked, 'zip' | 'source'>;

/** Where a part keeps its relationships. */
function linksPath(path: string): string {
  const { dir, base } = posix.parse(path);
  return posix.join(dir, '_rels', `${base}.rels`);
}

/** The parts of an Office or OpenDocument file. */
async function partsOf({ zip, source: file }: Package): Promise<Parts> {
  const members = new Map<string, FileMember>();
  for await (const member of zip!.members()) members.set(member.name.toLowerCase(), member);

  // A part may have no relationships, so a damaged name would lose them in silence. Unpacking verifies the name.
  const expected = new Set(['', ...members.keys()].map(linksPath));
  for (const [path, member] of members)
    if (/_rels|\.rels$/.test(path) && !expected.has(path)) await readBytes(member.open().stream(), 1);

  function partAt(path: string): PackagePart {
    const member = members.get(path.toLowerCase());
    if (!member) throw damaged(file, `its part ${quote(path)} is missing`);
    return {
      path,
      size: member.size,
      links: () => linksOf(path),
      open(limit = MAX_SMALL_PART_SIZE) {
        if (member.size > limit) throw tooLarge(file, limit, `its unpacked part ${quote(path)}`);
        return member.open();
      },
    };
  }

  async function linksOf(path: string): Promise<Link[]> {
    if (!members.has(linksPath(path).toLowerCase())) return [];
    const relationships = await allElements(partAt(linksPath(path)).open(), 'Relationship');
    return relationships.map(({ attributes: { Id = '', Type = '', Target = '', TargetMode } }) => ({
      id: Id,
      type: posix.basename(Type),
      address: Target,
      isExternal: TargetMode === 'External',
      target: () => partAt(posix.resolve('/', posix.dirname(path), Target).slice(1)),
    }));
  }

  return { paths: [...members.values()].map(({ name }) => name), partAt, linksOf };
}

/** An OpenDocument file has a manifest in place of relationships. `listed` is the paths in that. */
export async function openDocumentParts(file: Package): Promise<Parts & { listed: (string | undefined)[] }> {
  const parts = await partsOf(file);
  const manifest = parts.paths.includes(MANIFEST) ? await allElements(parts.partAt(MANIFEST).open(), 'file-entry') : [];
  if (manifest.some((entry) => child(entry, 'encryption-data'))) throw encrypted(file.source);
  return { ...parts, listed: manifest.map((entry) => prefixed(entry, 'full-path')) };
}

async function findMainPart(file: Package): Promise<PackagePart | undefined> {
  const { paths, partAt, linksOf } = await partsOf(file);
  const [main] = linked(await linksOf(''), 'officeDocument');
  const usual = paths.find((name) => USUAL_PATHS.some(([, path]) => path.test(name)));
  return main ?? (usual === undefined ? undefined : partAt(usual));
}

/** The document, presentation or workbook part. */
export async function mainPart(file: Package): Promise<PackagePart> {
  return (await findMainPart(file))!;
}

/** The root element of the main part, which tells the kind of file. Nothing for another kind of package. */
export async function officeRoot(file: Package): Promise<string | undefined> {
  const main = await findMainPart(file);
  const usual = main && USUAL_PATHS.find(([, path]) => path.test(main.path));
  if (!main || usual) return usual?.[0];
  for await (const start of strings(main.open(Infinity))) return /<(?:[\w.-]+:)?(\w+)[\s>]/.exec(start)?.[1];
  return undefined;
}
