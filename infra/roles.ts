import { Stack, Validations } from 'aws-cdk-lib';
import {
  ArnPrincipal,
  type CfnRole,
  Effect,
  PolicyDocument,
  Role,
  type RoleProps,
  ServicePrincipal,
} from 'aws-cdk-lib/aws-iam';
import type { Construct } from 'constructs';
import { policyText, type PolicyStatement, type Tenant } from '../lambda/internal.ts';
import { callerRoleStatements, needsCallerSessions, roleStatements } from './access.ts';
import { grantBesideRules } from './grants.ts';

/** Bucket names are global: a name that is misspelt, or whose bucket was deleted, can be taken by any account. */
function denyOtherAccounts(role: Role, accounts: string[]): void {
  const { account, partition } = Stack.of(role);
  grantBesideRules(role, {
    effect: Effect.DENY,
    actions: ['s3:*'],
    resources: [`arn:${partition}:s3:::*`],
    conditions: {
      StringNotEquals: { 'aws:ResourceAccount': [...new Set([account, ...accounts])] },
      // A request on no bucket, as to list them, may carry no owner.
      Null: { 'aws:ResourceAccount': 'false' },
    },
  });
}

function createRole(
  scope: Construct,
  { aws }: Tenant,
  id: string,
  props: RoleProps,
  statements: PolicyStatement[],
): Role {
  const role = new Role(scope, id, {
    ...props,
    // One document, so that no update ever leaves the allows in place without the denies.
    inlinePolicies: { Connections: PolicyDocument.fromJson({ Statement: statements }) },
  });
  // IAM takes a character past U+00FF only as an escape, which stays one only if the policy travels as text.
  if (/[\u0100-\uffff]/.test(JSON.stringify(statements))) {
    (role.node.defaultChild as CfnRole).addPropertyOverride('Policies.0.PolicyDocument', policyText(statements));
  }
  if (aws.bucket_accounts) denyOtherAccounts(role, aws.bucket_accounts);
  // On the role alone: wildcards that are granted later land in a policy beside it, and are still reported.
  Validations.of(role.node.defaultChild!).acknowledge({
    id: 'AwsSolutions-IAM5',
    reason:
      "Actions are named, unless the policy would be too long. Each wildcard in a resource is one of the tenant's prefixes, or its rule for every bucket.",
  });
  return role;
}

export function createFunctionRole(scope: Construct, tenant: Tenant): Role {
  const props = {
    description: `What the MCP server of tenant ${tenant.name} may reach`,
    assumedBy: new ServicePrincipal('lambda.amazonaws.com'),
  };
  return createRole(scope, tenant, 'Role', props, roleStatements(tenant, Stack.of(scope).partition));
}

/** The role whose sessions are narrowed to one caller. A role's own trust policy cannot name it, so this is a second. */
export function createCallerRole(scope: Construct, tenant: Tenant, functionRole: Role): Role | undefined {
  if (!needsCallerSessions(tenant)) return undefined;
  const props = {
    description: `What the callers of tenant ${tenant.name} may reach, all taken together`,
    assumedBy: new ArnPrincipal(functionRole.roleArn),
  };
  const role = createRole(scope, tenant, 'CallerRole', props, callerRoleStatements(tenant, Stack.of(scope).partition));
  grantBesideRules(functionRole, { actions: ['sts:AssumeRole'], resources: [role.roleArn] });
  return role;
}
