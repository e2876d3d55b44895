/** Each command's help has its own options and an example or two. The shared options stand once, in the program's. */
import { Command, type Option } from 'commander'
import { withSharedOptions } from './options.ts'

const EXAMPLES: Record<string, readonly string[]> = {
  mcp: ['~/notes', '~/notes --review'],
  serve: ['docs --port 8080', '--collab wss://collab.example.com'],
  open: ['~/notes', 'plan.md --base-url http://localhost:11434/v1 --model qwen3'],
  call: [`doc_search '{"query": "ferry"}'`, 'doc_execute - < edit.json'],
  read: ['plan.md --view outline', 'contract.docx --section 4.2'],
  convert: ['report.docx report.md'],
  check: ['docs --links', 'docs --fix'],
  review: ['contract.docx', 'docs --format github --base origin/main'],
  diff: ['old.md new.md', 'ours.docx theirs.docx --out redline.docx'],
  merge: ['base.docx ours.docx theirs.docx'],
  approve: ['plan.md'],
  undo: ['plan.md', 'docs --redo'],
  ask: [`plan.md 'Turn the list into a table' --provider anthropic --model NAME`],
  generate: [`plan.md 'Shorter' --find 'We regret to say' --provider anthropic --model NAME`],
  config: ['claude-desktop ~/notes', 'git'],
  doctor: ['', 'claude-desktop'],
}

/** Shared options that a command is mainly about. */
const OWN: Record<string, readonly string[]> = {
  check: ['--words', '--style', '--dialect', '--site'],
  doctor: ['--collab'],
}

export function withHelp(program: Command): Command {
  const shared = (): readonly Option[] => withSharedOptions(new Command()).options
  for (const command of program.commands) {
    const name = command.name()
    const examples = EXAMPLES[name]!.map((args) => `  stet ${name} ${args}`.trimEnd())
    const visibleOptions = (): Option[] => {
      const hidden = shared().flatMap(({ long }) => (OWN[name]?.includes(long!) ? [] : long))
      return command.options.filter(({ long }) => !hidden.includes(long))
    }
    command.configureHelp({ visibleOptions })
    command.addHelpText(
      'after',
      `\nExamples:\n${examples.join('\n')}\n\nstet --help lists the options that every command takes.`,
    )
  }
  return program.addHelpText('after', () => {
    const text = withSharedOptions(new Command().helpOption(false)).helpInformation()
    return `\nOptions that every command takes:${text.split('Options:')[1]!.trimEnd()}`
  })
}
