// Runs a workflow with stand-ins for Claude Code's functions. Stdin holds {args, answers}, where `answers` gives
// each agent's replies in turn under "<phase> <label>", or under "<phase>" for all of them. The last reply repeats.
import { readFileSync } from 'node:fs'

const { args, answers } = JSON.parse(readFileSync(0, 'utf8'))
const calls = []

async function agent(prompt, { label, phase, model, agentType }) {
  const name = `${phase} ${label}`
  const replies = answers[name] ?? answers[phase] ?? [null]
  const reply = replies[Math.min(calls.filter((call) => call.name === name).length, replies.length - 1)]
  calls.push({ name, model: model ?? agentType, prompt })
  if (reply === 'throw') throw new Error('no such agent')
  return structuredClone(reply)
}

// Like the client's, it gives copies. Unlike it, it lets a bug in a task through.
const parallel = async (tasks) => structuredClone(await Promise.all(tasks.map((task) => task())))
const ignore = () => {}
const source = readFileSync(process.argv[2], 'utf8').replace(/^export /, '')
const workflow = new agent.constructor('args', 'agent', 'parallel', 'phase', 'log', source)
const outcome = await workflow(args, agent, parallel, ignore, ignore).then(
  (result) => ({ result }),
  (error) => ({ error: error.message }),
)
console.log(JSON.stringify({ ...outcome, calls }))
