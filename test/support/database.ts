import { recognise } from '../../src/document/schema/families.ts'
import { documentIn } from '../review/stores.ts'
import { doc, p } from './build.ts'
import { stetWith, turnOn } from './library.ts'

const { nodes, marks } = recognise([], [])
export const BUILT_IN = { nodes, marks }

export const TASKS = {
  op: 'database.create',
  title: 'Tasks',
  properties: [
    { name: 'Name', type: 'title' },
    { name: 'Status', type: 'select', options: ['Todo', 'Done'] },
    { name: 'Cost', type: 'number' },
  ],
  rows: [
    { Name: 'Ferry', Status: 'Todo', Cost: 12 },
    { Name: 'Bus', Status: 'Done', Cost: 3 },
    { Name: 'Hut', Status: 'Todo' },
  ],
}
export const on = (op, args = {}) => ({ op: `database.${op}`, target: 'Tasks', ...args })

/** The tasks in a file or a live document. `host(options)` is another Stet on it, with an agent in a turn. */
export async function tasksIn(store, commands = [], options = {}) {
  const place = await documentIn(store, doc(p('Intro')))
  const open = (more) =>
    stetWith({
      roots: [place.folder.root],
      collab: place.server?.url,
      collabTimeout: 2,
      ...(place.server && { schema: BUILT_IN }),
      ...more,
    }).open(place.name)
  const host = async (more) => turnOn(await open(more))
  await (await host({ approver: () => true, forms: {} })).run([TASKS, ...commands])
  const agent = await host(options)
  const rows = async (args = {}) =>
    (await agent.read({ target: 'Tasks', format: 'json', sort: [], ...args })).blocks.map(({ values }) =>
      Object.values(values).join('/'),
    )
  return { ...place, open, host, agent, rows }
}
