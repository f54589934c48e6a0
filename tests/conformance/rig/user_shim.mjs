// The SDK has nobody at the keyboard. This user grants one kind of request, ignores the rest, and forks sessions.
import fs from 'node:fs'
import os from 'node:os'
import path from 'node:path'

export const inject = ['agents', 'sessions']

const silence = ({ signal }) => new Promise((_, reject) => signal?.addEventListener('abort', () => reject(signal.reason)))

export function apply(ctx, { grant }) {
  ctx.on('approval/request', (request) => (request.reason?.includes(grant) ? 'allowed-once' : silence(request)))
  ctx.on('user-questions/request', silence)

  // A file named after a new session holds its parent's id. DSH's web server forks by seeding `create` in this way.
  const registry = Object.getPrototypeOf(ctx.agents)
  const { create } = registry
  registry.create = function (options) {
    const order = path.join(os.homedir(), `${options.sessionId}.fork`)
    if (!fs.existsSync(order)) return create.call(this, options)
    const parent = ctx.sessions.get(fs.readFileSync(order, 'utf8'))
    const seed = [...(parent.snapshotEvents?.() ?? parent.events)]
    const cut = 'isSeeded' in parent.header ? { isSeeded: true } : { seedLength: seed.length }
    const meta = { ...options.meta, parentSession: parent.id, ...cut }
    return create.call(this, { ...options, seed, inheritedEventCount: seed.length, meta })
  }
}
