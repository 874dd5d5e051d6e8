import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ACTIONS } from '../../lambda/core/access.ts';
import { rulesFor } from '../../lambda/policy/callers.ts';
import { rulesOfAllCallers, scopesOf } from '../../lambda/policy/iam-scopes.ts';
import { accessStatements, IAM_ACTIONS, policyText, sessionPolicy } from '../../lambda/policy/iam.ts';
import { intersectRules } from '../../lambda/policy/call-access.ts';
import { createPolicy } from '../../lambda/policy/policy.ts';
import { simulate } from './simulator.ts';

const RUNS = { seed: 3, numRuns: 1500 };
const BUCKETS = ['one', 'one-two', 'three'];

/** IAM's evaluation of one policy, as AWS documents it. MinIO judges the same statements in test/infra/. */
function permits(text, action, path, listedPrefix) {
  const matches = (patterns, value) =>
    [patterns]
      .flat()
      .some((pattern) =>
        new RegExp(`^${RegExp.escape(pattern).replaceAll('\\*', '.*').replaceAll('\\?', '.')}$`, 's').test(value),
      );
  const effects = JSON.parse(text)
    .Statement.filter(({ Action, Resource }) => matches(Action, action) && matches(Resource, `arn:aws:s3:::${path}`))
    .filter(({ Condition }) => !Condition || (listedPrefix && matches(Condition.StringLike['s3:prefix'], listedPrefix)))
    .map(({ Effect }) => Effect);
  return effects.includes('Allow') && !effects.includes('Deny');
}

// Few and short parts, so that rules and keys often overlap.
const text = (minLength, maxLength) =>
  fc
    .array(fc.constantFrom('a', 'a/', 'b/', '日 +/'), { minLength, maxLength, size: 'max' })
    .map((parts) => parts.join(''));
const actions = fc.subarray([...ACTIONS], { minLength: 1 });
const ruleIn = (buckets, effect) =>
  fc.record({ bucket: fc.constantFrom(...buckets), prefix: text(0, 2), [effect]: actions });
const rulesIn = (allowed, denied) =>
  fc.array(fc.oneof(ruleIn(allowed, 'allow'), ruleIn(allowed, 'allow'), ruleIn(denied, 'deny')), { maxLength: 8 });
const anyRules = rulesIn([...BUCKETS, '*'], [...BUCKETS, '*', 'ONE']);
const namedRules = rulesIn(BUCKETS, [...BUCKETS, '*', 'ONE']);
const targets = fc.array(fc.record({ bucket: fc.constantFrom(...BUCKETS), key: text(1, 4) }), {
  minLength: 8,
  maxLength: 8,
});

const roleOf = (ruleSets, readOnly = false) =>
  policyText(
    accessStatements(
      ruleSets.map((rules) => ({ rules })),
      { readOnly },
    ),
  );

function eachRequest(objects, visit) {
  for (const { bucket, key } of objects) for (const action of ACTIONS) visit(action, bucket, key);
}

describe('the ACL and IAM agree', () => {
  test('on every key, where allows name their buckets', async () => {
    const seen = new Set();
    const property = fc.property(namedRules, fc.boolean(), targets, (rules, readOnly, objects) => {
      const [acl, role] = [createPolicy(rules, { readOnly }), roleOf([rules], readOnly)];
      eachRequest(objects, (action, bucket, key) => {
        const expected = acl.allows(action, bucket, key);
        seen.add(`${action} ${expected}`);
        for (const name of IAM_ACTIONS[action].object) expect(permits(role, name, `${bucket}/${key}`)).toBe(expected);
      });
    });
    await fc.assert(property, RUNS);
    expect(seen.size).toBe(2 * ACTIONS.length);
  });

  test('on every listing, also with rules for every bucket', async () => {
    const property = fc.property(anyRules, fc.constantFrom(...BUCKETS), text(0, 3), (rules, bucket, prefix) => {
      for (const name of IAM_ACTIONS.read.listing) {
        expect(permits(roleOf([rules]), name, bucket, prefix)).toBe(createPolicy(rules).allows('read', bucket, prefix));
      }
    });
    await fc.assert(property, RUNS);
  });

  test('under a rule for every bucket, except on keys that hold its prefix in a deeper folder', async () => {
    const property = fc.property(anyRules, targets, (rules, objects) => {
      const [acl, role] = [createPolicy(rules), roleOf([rules])];
      eachRequest(objects, (action, bucket, key) => {
        if (rules.some((rule) => rule.prefix && key.includes(`/${rule.prefix}`))) return;
        expect(permits(role, IAM_ACTIONS[action].object[0], `${bucket}/${key}`)).toBe(acl.allows(action, bucket, key));
      });
    });
    await fc.assert(property, RUNS);
  });
});

describe('with callers, groups and patterns', () => {
  const whom = fc.constantFrom({}, {}, { callers: ['a'] }, { groups: ['g'] }, { callers: ['b'], groups: ['h'] });
  const prefix = fc.oneof(text(0, 2), fc.constantFrom('${caller}/', 'a/${caller}/', '${caller}/b/'));
  const pattern = fc.constantFrom(undefined, '*a', '*b/*', '?/*', 'a?', '*/');
  const bucket = fc.constantFrom('one', 'one', 'three');
  const rule = fc
    .tuple(
      fc.oneof(
        fc.record({ bucket, prefix, allow: actions }),
        fc.record({ bucket, prefix, allow: actions }),
        fc.record({ bucket, prefix, pattern, deny: actions }),
      ),
      whom,
    )
    .map(([what, who]) => ({ ...what, ...who }));
  const ruleSets = fc.array(rule, { minLength: 2, maxLength: 6 });
  const identities = fc.record({ caller: fc.constantFrom('a', 'b', '*', 'a/b'), groups: fc.subarray(['g', 'h']) });

  function enforcers(rules, identity) {
    const own = rulesFor(rules, identity);
    const session = sessionPolicy({ rules: own }, { readOnly: false, isOwnRole: true });
    return { acl: createPolicy(own), role: roleOf([rulesOfAllCallers(rules)]), session };
  }

  test("the role and the caller's session together allow exactly what the guard does", async () => {
    const seen = new Set();
    const property = fc.property(ruleSets, identities, targets, (rules, identity, objects) => {
      const { acl, role, session } = enforcers(rules, identity);
      const both = (...request) =>
        [role, session].every((policy) => permits(policy, request[0], request[1], request[2]));
      eachRequest(objects, (action, bucket, key) => {
        const expected = acl.allows(action, bucket, key);
        seen.add(`${action} ${expected}`);
        expect(both(IAM_ACTIONS[action].object[0], `${bucket}/${key}`)).toBe(expected);
        if (action === 'read')
          expect(both('s3:ListBucket', bucket, key)).toBe(acl.allowedUnder('read', bucket, key)[0] === key);
      });
    });
    await fc.assert(property, RUNS);
    expect(seen.size).toBe(2 * ACTIONS.length);
  });

  test('so says an evaluator that others wrote', async () => {
    const keys = fc.array(text(1, 3), { minLength: 3, maxLength: 3 });
    const seen = new Set();
    const property = fc.asyncProperty(ruleSets, identities, keys, async (given, identity, some) => {
      const { acl, ...policies } = enforcers([{ bucket: 'one', prefix: 'a', allow: ['read'] }, ...given], identity);
      for (const [key, action] of some.flatMap((key) => ACTIONS.map((action) => [key, action] as const))) {
        const isAllowed = await simulate(policies, IAM_ACTIONS[action].object[0], `arn:aws:s3:::one/${key}`);
        expect(isAllowed).toBe(acl.allows(action, 'one', key));
        seen.add(`${action} ${isAllowed}`);
      }
    });
    await fc.assert(property, { ...RUNS, numRuns: 100 });
    expect(seen.size).toBe(2 * ACTIONS.length);
  });

  test('two lists of rules, intersected, allow what both do', async () => {
    const property = fc.property(ruleSets, anyRules, identities, targets, (given, others, identity, objects) => {
      const lists = [rulesFor(given, identity), others];
      const both = createPolicy(intersectRules(lists[0], lists[1]));
      eachRequest(objects, (...request: [never, string, string]) => {
        expect(both.allows(...request)).toBe(lists.every((rules) => createPolicy(rules).allows(...request)));
      });
    });
    await fc.assert(property, RUNS);
  });
});

test('a shared role allows what any of its connections may do, and more only under a deny that it reports', async () => {
  const property = fc.property(fc.array(namedRules, { minLength: 2, maxLength: 3 }), targets, (ruleSets, objects) => {
    const role = roleOf(ruleSets);
    eachRequest(objects, (action, bucket, key) => {
      const isWanted = ruleSets.some((rules) => createPolicy(rules).allows(action, bucket, key));
      const isWaived = scopesOf(ruleSets, action).waived.some(
        (scope) => scope.bucket === bucket && key.startsWith(scope.prefix),
      );
      if (isWanted || !isWaived)
        expect(permits(role, IAM_ACTIONS[action].object[0], `${bucket}/${key}`)).toBe(isWanted);
    });
  });
  await fc.assert(property, RUNS);
});

test('only a rule that allows something in every bucket lets the role list buckets', () => {
  const listsBuckets = (...rules) => roleOf([rules]).includes('ListAllMyBuckets');
  expect(listsBuckets({ bucket: '*', allow: ['read'] })).toBe(true);
  expect(listsBuckets({ bucket: 'one', allow: ['read'] }, { bucket: '*', prefix: 'a/', deny: ['read'] })).toBe(false);
});

describe('a session policy', () => {
  const reading = (prefix) => ({ bucket: 'one', prefix, allow: ['read'] });

  test('is ASCII, whatever the prefixes, and in the partition of its role', () => {
    const policy = sessionPolicy({ rules: [reading('日本/😀"')] }, { readOnly: true, partition: 'aws-cn' });
    expect(policy).toMatch(/^[ -~]+$/);
    expect(JSON.parse(policy).Statement[0].Resource).toBe('arn:aws-cn:s3:::one/日本/😀"*');
  });

  test('denies everything when the rules allow nothing', () => {
    expect(JSON.parse(sessionPolicy({ rules: [] }, { readOnly: false })).Statement).toEqual([
      { Effect: 'Deny', Action: 's3:*', Resource: 'arn:aws:s3:::*' },
    ]);
  });

  test('leaves out the actions that few calls need before it is refused', () => {
    const rules = Array.from({ length: 14 }, (_, index) => ({ ...reading(`reports/${index}/`), allow: [...ACTIONS] }));
    const grown = Array.from({ length: 400 }, (_, length) => {
      try {
        return sessionPolicy(
          { rules: [...rules, reading(`x${'x'.repeat(2 * length)}`)] },
          { readOnly: false },
        ).includes('RestoreObject');
      } catch {
        return 'refused';
      }
    });
    expect([...new Set(grown)]).toEqual([true, false, 'refused']);
  });

  test('still shows locks when it has to be shortened', () => {
    const rulesOf = (length) =>
      Array.from({ length }, (_, at) => ({ ...reading(`reports/${at}/`), allow: [...ACTIONS] }));
    let text = 'LegalHold';
    for (let length = 1; text.includes('LegalHold'); length++)
      text = sessionPolicy({ rules: rulesOf(length) }, { readOnly: false });
    expect(permits(text, 's3:GetObjectLegalHold', `${rulesOf(1)[0].bucket}/reports/0/a`)).toBe(true);
  });

  test('holds thirty prefixes, and is refused with a fix past the limit of STS', () => {
    const of = (length) =>
      sessionPolicy({ rules: Array.from({ length }, (_, index) => reading(`reports/${index}/`)) }, { readOnly: true });
    expect(of(30).length).toBeLessThanOrEqual(2048);
    expect(() => of(60)).toThrow(/STS takes 2048: use fewer/);
  });
});
