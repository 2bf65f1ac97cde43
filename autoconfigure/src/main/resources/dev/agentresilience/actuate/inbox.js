// What waits for a person, and what that person can do about it.

const CARDS_A_PAGE = 10;

const origin = entry => el('p.faint', joined(entry.runId && `run ${entry.runId}`, tenant(entry)));

function card(tone, label, entry, when, actions, ...details) {
  return el(`article.card.item.edge-${tone}`,
    el('div.row', badge(tone, label), el('h3', entry.name),
      el('span.faint.grow', entry.runId && ['run ', runLink(entry.runId, entry.scope), ' · '], joined(tenant(entry), `${when} ${moment(entry.time)}`))),
    el('div.details', details), actionButtons(...actions));
}

function approvalCard(entry) {
  const path = `/approvals/${encodeURIComponent(entry.id)}`;
  const subject = () => [origin(entry), argumentTable(entry.text)];
  const approve = {label: 'Approve', first: true, question: `Approve ${entry.name}?`, subject, about: entry, path: `${path}/approve`,
    consequence: 'It may run once, with exactly these arguments.', done: `approved ${entry.name}`};
  const edit = entry.editable && {...approve, label: 'Edit', first: false, confirm: 'Approve with these', question: `Edit and approve ${entry.name}`,
    subject: () => origin(entry), form: () => argumentForm(entry.text),
    consequence: 'It may run once, with these arguments. The model is told what you have changed.'};
  const noteForm = () => {
    const {input, field} = textField('A note for the model, if you like', {id: 'note', maxlength: 2000});
    return {fields: field, read: () => ({note: input.value.trim() || undefined})};
  };
  const deny = {label: 'Deny', danger: true, question: `Deny ${entry.name}?`, subject, about: entry, path: `${path}/deny`, form: noteForm,
    consequence: 'The call does not run. A model that made it is told, and goes on.', done: `denied ${entry.name}`};
  return card('warn', 'needs approval', entry, 'expires', [approve, edit, deny], argumentTable(entry.text));
}

function outcomeCard(entry) {
  const path = `/outcomes/${encodeURIComponent(entry.id)}`;
  const key = () => valueTable([{path: 'key', isText: true, shown: entry.text}], shownValue);
  const subject = () => [origin(entry), key()];
  const resultForm = () => {
    const {input, field} = textField('The result, as JSON', {id: 'result', class: 'code', rows: 4, 'aria-describedby': 'shape'});
    return {
      fields: [field, make('div', {id: 'shape'}, el('span.faint', 'It must have this shape:'), el('pre', entry.shape))],
      read: () => ({result: input.value.trim() || undefined}),
    };
  };
  // Settling an outcome sends nothing and wakes no run.
  const next = (ifDead, otherwise) => async () => {
    const run = entry.runId && (await get('/live-run', {id: entry.runId, scope: entry.scope})).run;
    return run?.state === 'DEAD' ? {text: ifDead, action: {...replayAction(run), label: 'Replay the run', first: true}} : {text: otherwise};
  };
  return card('bad', 'unknown outcome', entry, 'since', [
    {label: 'Applied', confirm: 'Mark as applied', question: `Did ${entry.name} have its effect?`, subject, about: entry, path: `${path}/applied`,
      form: entry.shape && resultForm || undefined, done: `marked ${entry.name} as applied`,
      consequence: entry.shape ? 'Later calls get this result without running.' : 'Later calls return without running.',
      next: next('The run is still a dead letter. Replay it to go on after this call.', 'Later calls with this key do not run it again.')},
    {label: 'Not applied', confirm: 'Mark as not applied', danger: true, question: `Did ${entry.name} have no effect?`, subject, about: entry,
      path: `${path}/not-applied`, done: `marked ${entry.name} as not applied`,
      consequence: 'The next call runs it. Check with the other side first, because a wrong answer repeats the effect.',
      next: next('Nothing has been sent yet. Replay the run to make the call. An approval that it had still holds, unless it has expired.',
        'Nothing has been sent yet. The next call with this key runs it, and may need a new approval.')},
  ], el('p', 'It may or may not have happened. Ask the other side about this key.'), key());
}

function deadLetterCard(entry) {
  const run = {id: entry.id, scope: entry.scope, task: entry.name};
  const error = el('p.text', plainError(entry.text));
  return entry.denied
    ? card('quiet', 'denied', entry, 'since', [discardAction(run)], error)
    : card('bad', 'dead letter', entry, 'since', [replayAction(run), discardAction(run)], error);
}

const INBOX = [
  {path: '/live-approvals', draw: approvalCard, pager: new Pager('approvals')},
  {path: '/live-outcomes', draw: outcomeCard, pager: new Pager('unknown outcomes')},
  {path: '/live-dead-letters', draw: deadLetterCard, pager: new Pager('dead letters')},
];

// It asks for one entry more than it shows, to learn whether another page follows.
async function readCards(list, earlier = list.pager.earlier) {
  const after = earlier.at(-1);
  const {cards} = await get(list.path, {limit: CARDS_A_PAGE + 1, ...after && {afterId: after.id, afterScope: after.scope ?? '', afterSince: after.time}});
  return cards.length === 0 && after ? readCards(list, earlier.slice(0, -1)) : {list, earlier, cards};
}

const inboxView = {
  read: () => Promise.all(INBOX.map(list => readCards(list))),
  parts(pages) {
    const parts = pages.flatMap(({list, earlier, cards}) => {
      list.pager.earlier = earlier;
      return [...cards.slice(0, CARDS_A_PAGE).map(entry => part([list.path, entry], () => list.draw(entry))),
        list.pager.part(cards.length > CARDS_A_PAGE && cards[CARDS_A_PAGE - 1])];
    });
    return parts.some(Boolean) ? parts : [note('div.card.empty', 'Nothing waits for a person.')];
  },
};
