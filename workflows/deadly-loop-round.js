export const meta = {
  name: 'deadly-loop-round',
  description: 'One round of the deadly loop: independent seats review a commit, then dispute what they found',
  phases: [{ title: 'Context' }, { title: 'Audit' }, { title: 'Debate' }],
}

/**
 * @typedef {{severity: string, file: string, line: number, category: string, text: string,
 *   rediscovered?: boolean, refuted?: string}} Finding
 * @typedef {{seat: string, sha: string, findings: Finding[]}} Report
 * @typedef {{name: string, brief: string, options: AgentOptions}} Seat
 * @typedef {{id: number, severity: string, file: string, line: number, category: string, findings: Finding[],
 *   seats: string[], refutations: string[]}} Group
 */

const SEVERITIES = ['P0', 'P1', 'P2', 'easy']
const CATEGORIES = ['logic', 'security', 'data', 'concurrency', 'compatibility', 'tests', 'docs']
const LENSES = ['logic', 'docs against code', 'security', 'portability', 'coupling', 'concurrency']
const BAND = 20
const TEXT = { type: 'string' }

/** @param {Record<string, object>} properties */
const record = (properties) => ({ type: 'object', properties, required: Object.keys(properties) })
/** @param {Record<string, object>} properties */
const listOf = (properties) => ({ type: 'array', items: record(properties) })

const REPORT = record({
  sha: TEXT,
  findings: listOf({
    severity: { enum: SEVERITIES },
    file: TEXT,
    line: { type: 'integer' },
    category: { enum: CATEGORIES },
    text: TEXT,
    rediscovered: { type: 'boolean' },
  }),
})
const VOTES = record({
  votes: listOf({ id: { type: 'integer' }, stance: { enum: ['refute', 'corroborate', 'escalate'] }, evidence: TEXT }),
})

const input = (typeof args === 'string' ? JSON.parse(args) : args) ?? {}
const { round = 1, branch = '', scope = 'the changes on this branch', findings = [], fixesApplied = [] } = input
const multiplier = Number(input.multiplier ?? 1)
const target = String(input.targetSHA ?? '').toLowerCase()
if (!/^[0-9a-f]{7,64}$/.test(target)) throw new Error('targetSHA must be a commit id; `anti-hall deadly-loop target` prints it')
if (![1, 2, 3, 4].includes(multiplier)) throw new Error('multiplier must be 1, 2, 3 or 4')

const hasFable = input.fableAvailable === true
/** The first model that did not write the code. @param {string[]} wanted */
const modelFor = (...wanted) => [...wanted, 'opus', hasFable ? 'fable' : 'sonnet'].find((it) => it !== input.author)

/** @returns {Seat[]} */
function seating() {
  const hasCodex = input.codexAvailable === true && input.author !== 'codex'
  const trio = [
    {
      name: 'reviewer',
      brief: 'Decide whether it is correct on every path.',
      options: { model: modelFor(hasFable ? 'fable' : 'sonnet'), effort: 'xhigh' },
    },
    {
      name: 'auditor',
      brief: 'Find what it damages elsewhere: callers, stored data, configuration, docs.',
      options: { model: modelFor(), effort: 'high' },
    },
    {
      name: 'critic',
      brief: 'Break it: find the input, ordering or failure that it does not survive.',
      options: { ...(hasCodex ? { agentType: 'codex:codex-rescue' } : { model: modelFor() }), effort: 'xhigh' },
    },
  ]
  if (multiplier === 1) return trio
  return Array.from({ length: 3 * multiplier }, (_, index) => {
    const seat = trio[index % 3]
    // The shift keeps a role from getting one lens twice.
    const lens = LENSES[(index + Math.floor(index / LENSES.length)) % LENSES.length]
    return { ...seat, name: `${seat.name}-${Math.floor(index / 3) + 1}`, brief: `${seat.brief} Your lens is ${lens}.` }
  })
}

/**
 * Asks a seat, and once more on the fallback model if it dies or its answer is of no use.
 * @param {Seat} seat @param {string} stage @param {string} task @param {object} schema
 * @param {(answer: any) => boolean} isUsable
 */
async function ask(seat, stage, task, schema, isUsable) {
  const prompt = `You are the ${seat.name} in a code review. Change nothing. ${seat.brief}\n\n${task}`
  for (const options of [seat.options, { model: modelFor(), effort: seat.options.effort }]) {
    const answer = await agent(prompt, { ...options, label: seat.name, phase: stage, schema }).catch(() => null)
    if (answer && isUsable(answer)) return answer
    log(`${seat.name} gave no usable answer on ${options.model ?? options.agentType}`)
  }
  return null
}

/** @param {Seat} seat @param {string} pack @returns {Promise<Report | null>} */
async function audit(seat, pack) {
  const task = `Round ${round} reviews commit ${target} on branch ${JSON.stringify(branch)}. Scope: ${scope}
First run \`git rev-parse HEAD\` and return what it prints as sha. If it is another commit, stop there.
Read whole functions and their callers, and walk the edge cases. Give each finding its path from the repository's root, its line and its trigger.
P0 blocks a release, P1 is wrong on a path that really runs, P2 is minor, easy is a cheap improvement.
Mark a finding rediscovered if it is among the earlier ones. Check each fix: fixes are where new faults come from.

Earlier findings: ${JSON.stringify(findings)}
Fixes since: ${JSON.stringify(fixesApplied)}
A map of the change, to be checked against the code:
${pack}`
  const answer = await ask(seat, 'Audit', task, REPORT, ({ sha, findings }) => {
    const seen = String(sha).trim().toLowerCase()
    return Array.isArray(findings) && seen.length >= 7 && (seen.startsWith(target) || target.startsWith(seen))
  })
  return answer && { seat: seat.name, sha: answer.sha.trim(), findings: answer.findings }
}

/** @param {string} severity */
const rank = (severity) => SEVERITIES.indexOf(severity)

/** Findings of one file and category that start within a band of lines are one. @param {Report[]} reports */
function grouped(reports) {
  /** @type {Group[]} */
  const groups = []
  const all = reports.flatMap(({ seat, findings }) => findings.map((finding) => ({ seat, finding })))
  for (const { seat, finding } of all.sort((a, b) => a.finding.line - b.finding.line)) {
    const { severity, line, category } = finding
    const file = finding.file.replace(/^\.\//, '')
    let group = groups.find((it) => it.file === file && it.category === category && line - it.line < BAND)
    if (!group) {
      group = { id: groups.length + 1, severity, file, line, category, findings: [], seats: [], refutations: [] }
      groups.push(group)
    }
    group.findings.push(finding)
    if (!group.seats.includes(seat)) group.seats.push(seat)
    if (rank(severity) < rank(group.severity)) group.severity = severity
  }
  return groups
}

/** The seat's votes on what it did not find itself, or null if it died. @param {Seat} seat @param {Group[]} groups */
async function debate(seat, groups) {
  const foreign = groups.filter((group) => !group.seats.includes(seat.name))
  if (foreign.length === 0) return []
  const task = `Other seats found these in commit ${target}. Open the code for each. Refute it, corroborate it, or escalate it if it is
worse than graded. Cite file:line as evidence. Leave out any that you could not check.

${JSON.stringify(foreign.map(({ id, findings }) => ({ id, findings })))}`
  const answer = await ask(seat, 'Debate', task, VOTES, ({ votes }) => Array.isArray(votes))
  /** @type {{id: number, stance: string, evidence: string}[] | undefined} */
  const votes = answer?.votes
  if (!votes) return null
  return foreign.flatMap((group) => {
    const vote = votes.find(({ id, evidence }) => id === group.id && evidence?.trim())
    return vote ? [{ ...vote, seat: seat.name }] : []
  })
}

phase('Context')
const pack = await agent(
  `Map commit ${target} for its reviewers. Scope: ${scope}
List the changed files and functions, their callers and their tests, with file:line, in at most 80 lines. Judge nothing and change nothing.`,
  { label: 'context', phase: 'Context', model: 'sonnet', effort: 'low' },
).catch(() => null)

phase('Audit')
const seats = seating()
const answers = await parallel(seats.map((seat) => () => audit(seat, pack ?? 'none; read the diff yourself')))
// The debate marks findings in place, so they must be ours to change.
const audits = answers.map((report) => report && { ...report, findings: report.findings.map((it) => ({ ...it })) })
const groups = grouped(audits.filter((report) => report !== null))

phase('Debate')
const ballots = await parallel(seats.map((seat, index) => async () => (audits[index] ? debate(seat, groups) : null)))
for (const group of groups) {
  const votes = ballots.flatMap((ballot) => ballot ?? []).filter(({ id }) => id === group.id)
  for (const { seat, stance, evidence } of votes) {
    if (stance === 'refute') group.refutations.push(`${seat}: ${evidence}`)
    else group.seats.push(seat)
  }
  if (votes.some(({ stance }) => stance === 'escalate')) {
    group.severity = SEVERITIES[Math.max(0, rank(group.severity) - 1)]
    for (const finding of group.findings) finding.severity = group.severity
  }
}

const confirmed = groups.filter((group) => group.seats.length > 1)
const contested = groups.filter((group) => group.seats.length === 1 && group.refutations.length > 0)
const residue = groups.filter((group) => group.seats.length === 1 && group.refutations.length === 0)
for (const group of contested) {
  for (const finding of group.findings) finding.refuted = group.refutations.join('; ')
}

const deadSeats = seats.filter((_, index) => !ballots[index]).map((seat) => seat.name)
const degraded = deadSeats.length > 0
const isBlocked = [...confirmed, ...residue].some((group) => rank(group.severity) <= rank('P1'))
return {
  verdictSummary: { go: !degraded && !isBlocked, degraded, deadSeats },
  confirmed,
  contested,
  residue,
  // A seat that died in the debate keeps its findings, and the null still prevents a pass.
  seatReports: audits.flatMap((report, index) => (report && !ballots[index] ? [report, null] : [report])),
}
