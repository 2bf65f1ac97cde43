// Who did what through the endpoint.

const ACTIONS_A_PAGE = 25;
const DEEDS = {
  'approvals/approve': on => `approved ${on}`,
  'approvals/deny': on => `denied ${on}`,
  'outcomes/applied': on => `marked ${on} as applied`,
  'outcomes/not-applied': on => `marked ${on} as not applied`,
  'dead-letters/replay': () => 'replayed the run',
  'dead-letters/replay-all': on => `replayed all dead letters of ${on}`,
  'dead-letters/discard': () => 'discarded the run',
  'runs/cancel': () => 'cancelled the run',
  'runs/undo': () => 'asked for the run’s undo',
  'domains/pause': on => `paused the domain ${on}`,
  'domains/resume': on => `resumed the domain ${on}`,
  'tasks/pause': on => `paused the task ${on}`,
  'tasks/resume': on => `resumed the task ${on}`,
};

function actionTable(actions, withRuns) {
  return el('div.card.flush', table('.deeds', ['Time', 'Who', 'What', ...withRuns ? ['Run', 'Tenant'] : []], actions.map(done => {
    if (!done.action) return [moment(done.since), '', el('span.faint', 'A newer version has recorded this.')];
    const run = /^(runs|dead-letters)\/(?!replay-all)/.test(done.action) ? done.on : done.runId;
    return [moment(done.since), [el('strong', done.by), !done.authenticated && el('span.faint', ' (no login)')],
      [own(DEEDS, done.action)?.(done.tool ?? done.on) ?? `${done.action} ${done.on}`,
        !done.confirmed && el('div.warn', 'Not confirmed: it is under way or was cut short, and may have taken effect.')],
      ...withRuns ? [run && runLink(run, done.scope), done.scope] : []];
  })));
}

const actionPager = new Pager('actions');

const activityView = {
  open: () => actionPager.earlier = [],
  read: () => get('/live-actions', {limit: ACTIONS_A_PAGE + 1, afterId: actionPager.after?.id, afterSince: actionPager.after?.since}),
  parts: ({actions}) => [
    actions.length > 0 ? part(actions, () => actionTable(actions.slice(0, ACTIONS_A_PAGE), true))
      : note('div.card.empty', 'Nobody has acted through the endpoint in the last 90 days.'),
    actionPager.part(actions.length > ACTIONS_A_PAGE && actions[ACTIONS_A_PAGE - 1]),
  ],
};
