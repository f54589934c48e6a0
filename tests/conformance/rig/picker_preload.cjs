// The 0.2.1 executable holds this package only below a plugin, where the web profile's workspace API cannot find it.
const { registerHooks } = require('node:module')

const PICKER = '@deepseek-ai/dsh-host-directory-picker'
const url = `file:///snapshot/node/node_modules/@deepseek-ai/dsh/node_modules/${PICKER}-browse/node_modules/${PICKER}/lib/index.js`

registerHooks({
  resolve: (specifier, context, next) => (specifier === PICKER ? { url, shortCircuit: true } : next(specifier, context)),
})
delete process.env.NODE_OPTIONS // not for the programs that DSH runs
