// Inside the 0.1.5 executable `readdir` ignores `withFileTypes`, so the web profile cannot list its agent presets.
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import path from 'node:path'

export function apply() {
  const { readdir } = fs.promises
  fs.promises.readdir = async (directory, options) => {
    const entries = await readdir(directory, options)
    if (!options?.withFileTypes) return entries
    const typed = (name) => Object.assign(fs.statSync(path.join(directory, name)), { name })
    return entries.map((entry) => (typeof entry === 'string' ? typed(entry) : entry))
  }
  syncBuiltinESMExports()
}
