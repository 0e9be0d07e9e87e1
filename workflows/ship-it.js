export const meta = {
  name: 'ship-it',
  description: 'Builds the phases of a plan group by group, and has three seats audit each phase once',
  phases: [{ title: 'Build' }, { title: 'Audit' }],
}

/**
 * @typedef {{label: string, prompt: string, files: string[]}} Phase
 * @typedef {{severity: string, file: string, line: number, category: string, text: string}} Finding
 */

const BAND = 20
const BUILD = {
  type: 'object',
  properties: { isDone: { type: 'boolean' }, evidence: { type: 'string' } },
  required: ['isDone', 'evidence'],
}
const FINDING = {
  severity: { enum: ['P0', 'P1', 'P2', 'easy'] },
  file: { type: 'string' },
  line: { type: 'integer' },
  category: { enum: ['logic', 'security', 'data', 'concurrency', 'compatibility', 'tests', 'docs'] },
  text: { type: 'string' },
}
const AUDIT = {
  type: 'object',
  properties: { findings: { type: 'array', items: { type: 'object', properties: FINDING, required: Object.keys(FINDING) } } },
  required: ['findings'],
}
const CODEX = { agentType: 'codex:codex-rescue' }
const OPUS = { model: 'opus' }
const SONNET = { model: 'sonnet' }
/** @param {AgentOptions} choice */
const nameOf = (choice) => choice.model ?? 'codex'

const input = (typeof args === 'string' ? JSON.parse(args) : args) ?? {}
const hasCodex = input.codexAvailable === true
/** @type {Phase[][]} */
const groups = input.parallelGroups

/** Whether two entries can name one file. A pattern counts from its first wildcard on. @param {string[]} entries */
function overlap(...entries) {
  const [a, b] = entries.map((entry) => entry.toLowerCase().split('/').filter((part) => part && part !== '.'))
  for (let index = 0; index < Math.min(a.length, b.length); index++) {
    const [[left, ...leftRest], [right, ...rightRest]] = [a[index].split(/[*?]/), b[index].split(/[*?]/)]
    if (a[index].startsWith('**') || b[index].startsWith('**')) return true
    const mayMatch = (leftRest.length > 0 && right.startsWith(left)) || (rightRest.length > 0 && left.startsWith(right))
    const [leftEnd, rightEnd] = [leftRest.at(-1) ?? left, rightRest.at(-1) ?? right]
    if (a[index] !== b[index] && !(mayMatch && (leftEnd.endsWith(rightEnd) || rightEnd.endsWith(leftEnd)))) return false
  }
  return true
}

function refuseBadGroups() {
  if (!Array.isArray(groups) || groups.length === 0 || !groups.every((group) => Array.isArray(group) && group.length > 0)) {
    throw new Error('parallelGroups must be a list of lists of phases; `anti-hall ship-it check --json` prints it')
  }
  if (!groups.flat().every((it) => it?.label && it.prompt && Array.isArray(it.files) && it.files.length > 0)) {
    throw new Error('every phase needs a label, a prompt and its files')
  }
  for (const group of groups) {
    group.forEach((first, index) => {
      for (const second of group.slice(index + 1)) {
        const shared = first.files.find((file) => second.files.some((other) => overlap(file, other)))
        if (shared) throw new Error(`${first.label} and ${second.label} would both write ${shared}; put them in different groups`)
      }
    })
  }
}

/**
 * The first answer, trying each of `choices` once.
 * @param {string} prompt @param {AgentOptions} options @param {AgentOptions[]} choices
 */
async function firstAnswer(prompt, options, choices) {
  for (const choice of choices) {
    const answer = await agent(prompt, { ...options, ...choice }).catch(() => null)
    if (answer) return { answer, model: nameOf(choice) }
    log(`${options.label} gave no answer on ${nameOf(choice)}`)
  }
  return null
}

/** @param {Phase} step */
function build({ label, prompt, files }) {
  const task = `${prompt}

Change only these files, since others are working beside you: ${files.join(', ')}
Some may hold an earlier attempt. Do not commit. Run the acceptance check after your last edit, and return its command and output as evidence.
isDone is true only if it passed.`
  return firstAnswer(task, { label, phase: 'Build', schema: BUILD }, hasCodex ? [CODEX, SONNET] : [SONNET])
}

/** No seat goes to the model that built the phase. @param {Phase} step @param {string} builder */
function audit({ label, prompt, files }, builder) {
  const reviewer = input.fableAvailable === true ? { model: 'fable' } : SONNET
  /** @type {[string, string, AgentOptions, string][]} */
  const seats = [
    ['reviewer', 'Decide whether it is correct on every path.', reviewer, 'xhigh'],
    ['auditor', 'Find what it damages elsewhere: callers, stored data, configuration, docs.', OPUS, 'high'],
    ['critic', 'Break it: find the input, ordering or failure that it does not survive.', hasCodex ? CODEX : OPUS, 'xhigh'],
  ]
  return parallel(
    seats.map(([seat, brief, choice, effort]) => async () => {
      const task = `You are the ${seat} of the uncommitted changes to ${files.join(', ')}. Change nothing. ${brief}
Read whole functions and their callers. Give each finding its path from the repository's root, its line and its trigger.
P0 blocks a release, P1 is wrong on a path that really runs, P2 is minor, easy is a cheap improvement. The change was meant to do this:

${prompt}`
      const options = { label: `${label} ${seat}`, phase: 'Audit', schema: AUDIT, effort }
      const reply = await firstAnswer(task, options, [nameOf(choice) === builder ? OPUS : choice, OPUS])
      /** @type {Finding[] | undefined} */
      const findings = reply?.answer.findings
      return findings?.map((finding) => ({ ...finding, seat })) ?? null
    }),
  )
}

/** Each fault once, at the worst grade that any seat gave it. @param {Finding[]} findings */
function distinct(findings) {
  /** @type {(a: Finding, b: Finding) => boolean} */
  const isSame = (a, b) => a.file === b.file && a.category === b.category && Math.abs(a.line - b.line) < BAND
  const worstFirst = ['P0', 'P1'].flatMap((severity) => findings.filter((it) => it.severity === severity))
  return worstFirst.filter((finding, index) => !worstFirst.slice(0, index).some((other) => isSame(finding, other)))
}

/** @param {Phase} step @param {Awaited<ReturnType<typeof build>>} built */
async function judge(step, built) {
  const isDone = built?.answer.isDone === true
  const reports = built && isDone ? await audit(step, built.model) : [null]
  const findings = reports.flatMap((report) => report ?? [])
  const serious = distinct(findings)
  const newP0 = serious.filter((it) => it.severity === 'P0').length
  const degraded = reports.includes(null)
  return {
    label: step.label,
    status: isDone ? 'done' : 'failed',
    evidence: built?.answer.evidence ?? null,
    findings,
    gate: { newP0, newP1: serious.length - newP0, degraded, converged: !degraded && serious.length === 0 },
  }
}

refuseBadGroups()
const phases = []
for (const group of groups) {
  phase('Build')
  const builds = await parallel(group.map((step) => () => build(step)))
  phase('Audit')
  // One phase at a time, which keeps a wide group under the limit on spawns.
  for (const [index, step] of group.entries()) phases.push(await judge(step, builds[index]))
  // Later groups would build on a fault.
  if (phases.some(({ gate }) => !gate.converged)) break
}
return { phases, notStarted: groups.flat().slice(phases.length).map(({ label }) => label) }
