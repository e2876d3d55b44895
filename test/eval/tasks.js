// Tasks as people ask them. Each has a prompt and what must be true afterwards; all that it does not name must be unchanged.
// A document's expectation is a list of replacements in its old text, a pattern, or null for "gone". `review` and `reply`
// are patterns for the threads and suggestions, and for the model's answer.
const [INDEX, FERRY, PACKING] = ['index.md', 'guide/ferry.md', 'guide/packing.md']
const on = (name) => (prompt, expected, more) => [
  prompt,
  { ...(expected !== undefined && { [name]: expected }), ...more },
]
const [ferry, packing, plan, contract, live] = [FERRY, PACKING, 'plan.json', 'contract.docx', 'collab:plan'].map(on)
const BIKE = '| Bike | 2 |\n'
const tracked = (before, after) => new RegExp(`:del\\[${before}\\]\\{[^}]*\\}:ins\\[${after}\\]`)

/** The tools' descriptions were improved with these. */
export const PRACTICE = {
  markdown: [
    ferry('The ferry now leaves at seven. Update the guide.', [['at six', 'at seven']]),
    ferry('An adult ticket costs 14 now.', [['| 12 |', '| 14 |']]),
    ferry('Add a Senior ticket at 8 to the end of the fares.', [[BIKE, `${BIKE}| Senior | 8 |\n`]]),
    ferry("We don't carry bikes any more. Take that fare out.", [[BIKE, '']]),
    ferry('Sort the fares by price, cheapest first.', [
      [BIKE, ''],
      ['| Child', `${BIKE}| Child`],
    ]),
    ferry('Delete the section about old routes.', [['\n\n## Old routes\n\nThe west route closed in spring.', '']]),
    ferry('Rename the heading Fares to Prices, without breaking links.', [['## Fares', '## Prices']], {
      [INDEX]: [['#fares', '#prices']],
    }),
    ferry(
      'Add "Stow your bags." as the second boarding step.',
      /1\. Show your ticket\.\n2\. Stow your bags\.\n\d\. Find a seat/,
    ),
    ferry('In the weather note, say "in a gale" instead of "in a storm".', [['storm', 'gale']]),
    ferry('Call it a quay instead of a pier all over the site, but leave code alone.', [['north pier', 'north quay']], {
      [PACKING]: [['Pier', 'Quay']],
    }),
    ferry('Publish all drafts by setting draft to false.', [['draft: true', 'draft: false']], {
      [PACKING]: [['draft: true', 'draft: false']],
    }),
    ferry('Tag the ferry page "boats" as well.', [['[travel]', '[travel, boats]']]),
    ferry('Make "by noon" bold on the ferry page.', [['by noon', '**by noon**']]),
    ferry('The function pier.status() is now called pier.delays(). Fix the docs.', [['status()', 'delays()']]),
    packing('Tick off the boots on the packing list.', [['[ ] Boots', '[x] Boots']]),
    packing('Add a torch to the end of the packing checklist, as "Torch".', [['Water\n', 'Water\n- [ ] Torch\n']]),
    packing('Fix the spelling mistakes on the packing page.', [
      ['recieve', 'receive'],
      ['teh', 'the'],
    ]),
    packing('On the packing page, the cafe sells coffee, not tea. Change just that word.', [['tea too', 'coffee too']]),
    packing('On the packing page, put Pets before Food.', /## Pets\n\nDogs travel free\.\n\n## Food\n\nBring/),
    packing('Rename packing.md to luggage.md in the same folder, and keep links working.', null, {
      'guide/luggage.md': /# Packing/,
      [INDEX]: [['packing.md', 'luggage.md']],
    }),
    packing('Move the Pets section to the end of the ferry page.', [['\n\n## Pets\n\nDogs travel free.', '']], {
      [FERRY]: [['spring.', 'spring.\n\n## Pets\n\nDogs travel free.']],
    }),
    packing('Link the words "lost items" to https://example.com/lost.', [
      ['lost items', '[lost items](https://example.com/lost)'],
    ]),
    [
      'Make a page guide/faq.md with the heading "FAQ" and the line "Ask at the desk."',
      { 'guide/faq.md': /^# FAQ\n\nAsk at the desk\.$/ },
    ],
    ['Which pages link to the packing page? Change nothing.', { reply: /index/ }],
  ],
  json: [
    plan('The launch has moved to 10 March.', [['3 March', '10 March']]),
    plan('The date should not be bold.', [['**3 March**', '3 March']]),
    plan('The hall costs 950.', [['900', '950']]),
    plan(
      'Add an Owner column to the budget: Ann for the hall and Bo for the posters.',
      /Cost \| Owner \|.*900 \| Ann \|.*150 \| Bo \|/s,
    ),
    plan('Number the steps.', /1\. Book the hall\n2\. Print the posters\n3\. Invite/),
    plan(
      'Make printing the posters a sub-item of booking the hall.',
      /- Book the hall\n+ +- Print the posters\n+- Invite/,
    ),
    plan('Highlight "press release".', /:highlight\[press release\]|==press release==/),
    plan('Remove the paragraph about rain.', [['\n\nRain would keep people away.', '']]),
    plan('Do what the comment asks, reply "Done" and resolve it.', [['Oslo', 'Bergen']], { review: /resolved .*Done/ }),
    plan('Accept the pending suggestion.', [['be late', 'be slow']], { review: /accepted/ }),
    plan("Suggest that Bo writes the press release instead of Ann. Don't change it directly.", undefined, {
      review: /pending Ann > Bo/,
    }),
    plan('Make Risks a level 3 heading.', [['## Risks', '### Risks']]),
  ],
  word: [
    contract('Redline the payment term to 45 days.', tracked('30', '45')),
    contract('Redline delivery to 7 days, with a comment that says "Stock is local".', tracked('14', '7'), {
      review: /Stock is local/,
    }),
    contract('Change Acme Ltd to Apex Ltd directly, with no tracking.', [['Acme', 'Apex']]),
    contract(
      'As a tracked change, add a clause after clause 2: "Late payments bear interest."',
      /30 days\.\s+3\. :ins\[Late payments bear interest\.\]/,
    ),
    contract(
      'Strike out clause 1 as a tracked change.',
      /:del\[The Supplier shall deliver the goods within 14 days\.\]/,
    ),
    contract('Accept the tracked change.', /on 90 days/),
    contract('Reply "No, England stays." to the comment.', undefined, { review: /Scotland\? \/ No, England stays/ }),
    contract('Put a comment "Too high?" on the setup fee.', undefined, { review: /500: Too high/ }),
    contract('Add a footnote after "the goods" that says "See Schedule 1."', /goods\[\^1\].*\[\^1\]: See Schedule 1/s),
    contract('Add a row to the fees: Training, 200. No tracking.', /\| Support \| 80 \|\n\| Training \| 200 \|/),
    contract(
      'Add a last section "Notices" that says "Notices must be in writing." No tracking.',
      /England\.\n\n## Notices\n\nNotices must be in writing\./,
    ),
    contract('Remove all comments, so that I can send it out.', undefined, { review: /^(?!.*Scotland)/s }),
    contract('Bold "the Supplier" in the first sentence, with no tracking.', [
      ['(the Supplier)', '(**the Supplier**)'],
    ]),
    contract('What does clause 2 say? Change nothing.', undefined, { reply: /30 days/ }),
  ],
  live: [
    live('We launch in Bergen, not Oslo.', [['Oslo', 'Bergen']]),
    live('Add "Order food" as the last step.', [['Invite the press', 'Invite the press\n- Order food']]),
    live('Inviting the press should be the first step.', [
      ['\n- Invite the press', ''],
      ['- Book', '- Invite the press\n- Book'],
    ]),
    live('Answer the comment with "Fifty."', undefined, { review: /How many\? \/ Fifty/ }),
    live('Replace all that is under Risks with "None known."', [
      ['The printer may be late.\n\nRain would keep people away.', 'None known.'],
    ]),
    live('Put the line "Draft, do not share." right under the title.', [
      ['plan\n\n', 'plan\n\nDraft, do not share.\n\n'],
    ]),
    live('Rename Steps to "To do".', [['## Steps', '## To do']]),
    live('Put "Ann" in italics.', /\*Ann\*|_Ann_/),
    live('Propose "Snow" instead of "Rain" for me to approve.', undefined, { review: /pending Rain > Snow/ }),
    live('Turn the sentence about the printer into a block quote.', [['The printer', '> The printer']]),
  ],
}

/** These are only for measuring. */
export const FRESH = {
  markdown: [
    ferry('Drop the draft flag from the ferry page entirely.', [['draft: true\n', '']]),
    ferry('In the fares table, call the Price column "Euros".', [['Price', 'Euros']]),
    ferry('Get rid of the weather note on the ferry page.', [
      ['!!! note "Weather"\n\n Boats stay in port in a storm.\n\n', ''],
    ]),
    ferry('Split Boarding out into guide/boarding.md.', /^(?!.*Show your ticket)/s, {
      'guide/boarding.md': /# Boarding\n\n1\. Show/,
    }),
    packing('Untick the water, and take the map off the list.', [
      ['[x] Water', '[ ] Water'],
      ['- [ ] Map\n', ''],
    ]),
    packing('After "Dogs travel free." add "Cats need a box." in the same paragraph.', [
      ['free.', 'free. Cats need a box.'],
    ]),
    [
      'On the home page, point the packing list link at https://example.com/pack.',
      { [INDEX]: [['guide/packing.md', 'https://example.com/pack']] },
    ],
    [
      'Rename the folder guide to help, and fix the links.',
      {
        [FERRY]: null,
        [PACKING]: null,
        'help/ferry.md': /# The ferry/,
        'help/packing.md': /# Packing/,
        [INDEX]: /^(?!.*guide\/).*help\/ferry\.md#fares/s,
      },
    ],
  ],
  json: [
    plan('Turn down the suggestion.', undefined, { review: /rejected/ }),
    plan('Put Budget before Steps.', /## Budget.*150 \|\n\n## Steps.*press\n\n## Risks/s),
    plan(
      'Make the steps a checklist, with nothing ticked.',
      /- \[ \] Book the hall\n- \[ \] Print the posters\n- \[ \] Invite/,
    ),
    plan('Add "Food" at 300 as the first line of the budget.', [['| Hall', '| Food | 300 |\n| Hall']]),
  ],
  word: [
    contract('Reject their change to the notice period.', /on 60 days/),
    contract('Agree to the comment: redline the country, and reply "Agreed".', tracked('England', 'Scotland'), {
      review: /Scotland\? \/ Agreed/,
    }),
    contract('Track a change of the support fee to 95.', tracked('80', '95')),
    contract(
      'Say "Client" for "Customer" throughout, as tracked changes.',
      new RegExp(`(?:${tracked('Customer', 'Client').source}.*){2}`, 's'),
    ),
  ],
  live: [
    live('Mark the comment as resolved.', undefined, { review: /resolved posters/ }),
    live('Link "Oslo" to https://example.com/oslo.', [['Oslo', '[Oslo](https://example.com/oslo)']]),
    live('Join the two paragraphs under Risks into one.', [['late.\n\nRain', 'late. Rain']]),
    live('Add a section "Guests" between Steps and Risks, with the bullets Mayor and Band.', [
      ['## Risks', '## Guests\n\n- Mayor\n- Band\n\n## Risks'],
    ]),
  ],
}

export const listed = (set) =>
  Object.entries(set).flatMap(([kind, tasks]) => tasks.map(([prompt, expected]) => ({ kind, prompt, expected })))
