// What Claude Code gives a workflow script, for the type check. It is not installed.

interface AgentOptions {
  label?: string
  phase?: string
  schema?: object
  model?: string
  effort?: string
  agentType?: string
}

declare const args: any
/** The agent's text, or with a schema its object. Null if it died or was skipped. */
declare function agent(prompt: string, options?: AgentOptions): Promise<any>
/** Gives a copy of each result, or null for a task that throws. */
declare function parallel<T>(tasks: (() => Promise<T>)[]): Promise<(T | null)[]>
declare function phase(title: string): void
declare function log(message: string): void
