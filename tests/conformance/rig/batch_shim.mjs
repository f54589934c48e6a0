// Asked for the session `batch`, DSH first resumes every listed session, and notes what became of each.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'

export const inject = ['agents']

async function attempt(registry, id, agentOptions) {
  let handle
  try {
    handle = await registry.resume({ resumeSessionId: id, agentOptions })
    const { tokenUsage } = JSON.parse(fs.readFileSync(path.join(os.homedir(), 'resumed.json'))).stats
    const messages = handle.agent.session.deriveMessages()
    const said = messages.filter(({ source }) => source.kind === 'user' || source.kind === 'model')
    const texts = said.flatMap(({ content }) => content.filter((block) => block?.type === 'text'))
    return { ok: true, error: null, tokens: tokenUsage, texts: texts.map(({ text }) => text) }
  } catch (error) {
    return { ok: false, error: String(error?.message ?? error) }
  } finally {
    await handle?.dispose()
  }
}

export function apply(ctx, { ids }) {
  const registry = Object.getPrototypeOf(ctx.agents)
  const { create } = registry
  registry.create = async function (options) {
    if (options.sessionId === 'batch') {
      const verdicts = {}
      for (const id of ids) verdicts[id] = await attempt(this, id, options.agentOptions)
      fs.writeFileSync(path.join(os.homedir(), 'batch.json'), JSON.stringify(verdicts))
    }
    return create.call(this, options)
  }
}
