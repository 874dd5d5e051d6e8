// The text of the project that `init` writes.
import { stringify } from 'yaml';

export interface Project {
  name: string;
  bucket: string;
  /** How package.json names this package. */
  spec: string;
  /** The version ranges of CDK's packages. */
  cdk: Record<string, string>;
}

export const jsonFile = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

const APP = `import { App } from 'aws-cdk-lib';
import { addTenantStacks } from 'mcp-s3-lambda/cdk';

// Each file in the folder becomes one stack, S3Mcp-<name>.
const app = new App();
addTenantStacks(app, app.node.getContext('tenants'));
`;

const CDK_JSON = {
  // The launcher finds Node 24.
  app: 'node node_modules/mcp-s3-lambda/cli/launch.mjs --run ./app.mjs',
  versionReporting: false,
  context: {
    tenants: 'tenants',
    'cli-telemetry': false,
    '@aws-cdk/core:checkSecretUsage': true,
    '@aws-cdk/core:explicitStackTags': true,
    '@aws-cdk/core:validateAgainstDefaultRules': true,
  },
};

const INSTALL_STEPS = `- uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 24, cache: npm }
      - run: npm ci`;

/** A job's permissions and first steps, up to signing in as the role that a repository variable names. */
const stepsAsRole = (variable: string): string => `permissions:
      contents: read
      id-token: write
    steps:
      ${INSTALL_STEPS}
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: \${{ vars.${variable} }}
          aws-region: \${{ vars.AWS_REGION }}`;

const WORKFLOW = `# Checks every change, and shows its cdk diff in the run's summary. Nothing is deployed until a person runs
# this workflow on main and names a tenant. Give the environment "production" required reviewers, so that a
# second person approves after reading the diff.
# Repository variables: AWS_REGION, AWS_DIFF_ROLE_ARN (it only reads) and AWS_ROLE_ARN (it deploys).
name: Tenants
on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      tenant:
        description: The tenant to deploy, or * for all
        required: true
permissions:
  contents: read
env:
  STACKS: S3Mcp-\${{ inputs.tenant || '*' }}
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      ${INSTALL_STEPS}
      - run: npx mcp-s3-lambda validate --strict tenants/*
      - run: npx cdk synth --quiet
  diff:
    # A pull request from a fork gets no AWS credentials.
    if: vars.AWS_DIFF_ROLE_ARN != '' && !github.event.pull_request.head.repo.fork
    needs: check
    runs-on: ubuntu-latest
    ${stepsAsRole('AWS_DIFF_ROLE_ARN')}
      # Naming the shell turns on pipefail. The indent makes the summary a code block.
      - shell: bash
        run: npx cdk diff "$STACKS" --no-change-set --no-color 2>&1 | sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"
  deploy:
    if: github.event_name == 'workflow_dispatch' && github.ref == 'refs/heads/main'
    needs: diff
    runs-on: ubuntu-latest
    environment: production
    concurrency: deploy
    ${stepsAsRole('AWS_ROLE_ARN')}
      # CDK cannot ask here. The approval is the environment's.
      - run: npx cdk deploy "$STACKS" --require-approval never
`;

function tenantFile({ bucket: name }: Project): string {
  // A bucket called 2026 or true needs quotes.
  const bucket = stringify(name).trim();
  return `# yaml-language-server: $schema=../node_modules/mcp-s3-lambda/tenant.schema.json
read_only: true
mask_secrets: true

# Callers send a token that the stack generates. For people on claude.ai or ChatGPT, use mode cognito.
auth: { mode: bearer }

# Lets the server see annotations and ACLs, so that no change drops them.
connections:
  default: { annotations: true }

rules:
  - { bucket: ${bucket}, allow: [read] }
  # - { bucket: ${bucket}, prefix: private/, deny: [read, write, delete] }
  # - { bucket: ${bucket}, pattern: "*.env", deny: [read, write, delete] }

# To let the agent write, set read_only to false and add this rule to those above:
#   - { bucket: ${bucket}, prefix: drafts/, allow: [write, delete] }
# A person must agree before one call removes or replaces more keys than this.
# approval: { above_count: 100 }

# validate and every deployment run these.
tests:
  - { action: read, bucket: ${bucket}, key: report.csv, expect: allow }
  - { action: delete, bucket: ${bucket}, key: report.csv, expect: deny }

aws:
  # The role can use only this account's buckets. List any other account that owns one.
  bucket_accounts: []
  # Choose the bucket's region. The default is that of your AWS settings.
  # region: eu-west-1
  # Without a topic, the alarms notify nobody.
  # alarms: { topic_arn: "arn:aws:sns:eu-west-1:123456789012:alerts" }
`;
}

function readme({ name }: Project): string {
  return `# MCP servers for S3

Each file in \`tenants/\` is one MCP server, with its own stack, role and URL.

\`\`\`sh
npm ci
npx mcp-s3-lambda validate --strict tenants/*
npx cdk diff
npx cdk deploy --all
npx mcp-s3-lambda connect tenants/${name}.yaml    # prints client settings
\`\`\`

The manual is in \`node_modules/mcp-s3-lambda/docs\`. Start with \`deploying.md\`, and read \`production.md\` before others rely on a tenant.
`;
}

/** By path. */
export function projectFiles(project: Project): Record<string, string> {
  const dependencies = { ...project.cdk, 'mcp-s3-lambda': project.spec };
  return {
    'package.json': jsonFile({ name: 'mcp-s3-tenants', private: true, type: 'module', dependencies }),
    'cdk.json': jsonFile(CDK_JSON),
    'app.mjs': APP,
    [`tenants/${project.name}.yaml`]: tenantFile(project),
    '.github/workflows/tenants.yml': WORKFLOW,
    '.gitignore': 'node_modules/\ncdk.out/\n',
    'README.md': readme(project),
  };
}
