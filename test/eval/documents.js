// What the tasks begin with. Each kind has its files, and the calls that make the rest.
const create = (document, content) => ['doc_execute', { document, commands: [{ op: 'doc.create', content }] }]
const comment = (document, find, content) => [
  'thread_edit',
  { document, operations: [{ op: 'createThread', find, content }] },
]
const suggest = (document, find, replace) => [
  'doc_execute',
  { document, mode: 'suggest', commands: [{ op: 'text.replace', find, replace }] },
]

const SITE = {
  'index.md': `---
title: Harbour handbook
tags: [start]
---

# Harbour handbook

Read about [the ferry](guide/ferry.md) and its [fares](guide/ferry.md#fares).

See also the [packing list](guide/packing.md).
`,
  'guide/ferry.md': `---
title: The ferry
draft: true
tags: [travel]
---

# The ferry

The ferry leaves the north pier at six, and is
back by noon. Call \`pier.status()\` for delays.

!!! note "Weather"

    Boats stay in port in a storm.

## Fares

| Ticket | Price |
| ------ | ----- |
| Child  | 4     |
| Adult  | 12    |
| Bike   | 2     |

## Boarding

1. Show your ticket.
2. Find a seat.

## Old routes

The west route closed in spring.
`,
  'guide/packing.md': `---
title: Packing
draft: true
---

# Packing

Pier staff can lend you a coat. We recieve lost items at teh desk.

- [ ] Boots
- [ ] Map
- [x] Water

## Food

Bring lunch. The shop sells tea, and the cafe sells tea too.

## Pets

Dogs travel free.
`,
}

const PLAN = `# Launch plan

We launch on **3 March** in Oslo. Ann writes the press release.

## Steps

- Book the hall
- Print the posters
- Invite the press

## Budget

| Item | Cost |
| - | - |
| Hall | 900 |
| Posters | 150 |

## Risks

The printer may be late.

Rain would keep people away.
`

const CONTRACT = `# Services Agreement

This Agreement is between Acme Ltd (the Supplier) and the Customer.

## Terms

1. The Supplier shall deliver the goods within 14 days.
2. The Customer shall pay each invoice within 30 days.
3. Either party may end this Agreement on 60 days notice.

## Fees

| Service | Fee |
| - | - |
| Setup | 500 |
| Support | 80 |

## Law

This Agreement is governed by the law of England.
`

export const KINDS = {
  markdown: { files: SITE, open: 'index.md', calls: [] },
  json: {
    open: 'plan.json',
    calls: [
      create('plan.json', PLAN),
      comment('plan.json', 'Oslo', 'Should this be Bergen?'),
      suggest('plan.json', 'late', 'slow'),
    ],
  },
  word: {
    open: 'contract.docx',
    calls: [
      create('contract.docx', CONTRACT),
      comment('contract.docx', 'England', 'Can we use Scotland?'),
      suggest('contract.docx', '60', '90'),
    ],
  },
  live: {
    open: 'collab:plan',
    calls: [
      create('collab:plan', PLAN.replace(/## Budget.*(?=## Risks)/s, '')),
      comment('collab:plan', 'posters', 'How many?'),
    ],
  },
}
