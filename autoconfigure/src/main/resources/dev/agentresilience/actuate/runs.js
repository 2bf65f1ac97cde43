// Durable runs: the search, and one run with its steps.

const RUN_STATES = {
  WAITING: ['quiet', 'waiting'], RUNNING: ['busy', 'running'], NEEDS_APPROVAL: ['warn', 'needs approval'], DONE: ['good', 'done'],
  DEAD: ['bad', 'dead letter'], DENIED: ['quiet', 'denied'], CANCELLED: ['quiet', 'cancelled'], UNDONE: ['quiet', 'undone'],
  NO_TASK: ['quiet', 'no task'],
};
const STEP_OUTCOMES = {
  STARTED: ['busy', 'started'], SUCCEEDED: ['good', 'succeeded'], FAILED: ['bad', 'failed'], UNKNOWN: ['bad', 'unknown outcome'],
  NEEDS_APPROVAL: ['warn', 'needs approval'], DISCARDED: ['quiet', 'asked afresh'], UNDONE: ['quiet', 'undone'], NO_UNDO: ['warn', 'has no undo'],
};
// A call that a person has stopped has not failed.
const STEP_CAUSES = {DENIED: ['quiet', 'denied'], PAUSED: ['warn', 'paused']};
const STEP_KINDS = {ANSWER: 'model', TOOL: 'tool', STEP: 'step', EFFECT: 'effect', APPROVED_CALL: 'tool', UNDO: 'undo'};
const STEPS_A_PAGE = 100;
const SEARCHES_IN_A_ROW = 5;

function runBadge(run) {
  const isPaused = run.state === 'WAITING' && (run.pausedDomains.length > 0 || own(live.paused.tasks, run.task));
  return isPaused ? badge('warn', 'paused') : badge(...RUN_STATES[run.state] ?? ['quiet', words(run.state)]);
}

function runAction(run, path, label, done, consequence, more) {
  const about = {runId: run.id, scope: run.scope};
  return {label, question: `${label} this run of ${run.task}?`, subject: () => origin(about), about, path,
    body: {id: run.id, scope: run.scope ?? ''}, done: `${done} a run of ${run.task}`, consequence, ...more};
}

const replayAction = run => runAction(run, '/dead-letters/replay', 'Replay', 'replayed',
  'It gets all its attempts again. Recorded effects are not repeated, but the task’s own code runs again.');
const discardAction = run => runAction(run, '/dead-letters/discard', 'Discard', 'discarded',
  'It is removed for good, with its steps. Its effects stay, and can no longer be undone from here.', {danger: true});
const cancelAction = run => runAction(run, '/runs/cancel', 'Cancel', 'cancelled',
  'It starts no further call, and its requests for approval are withdrawn. What it has done stays until you undo it.',
  {danger: true, label: 'Cancel run', confirm: 'Cancel the run'});
const undoAction = run => runAction(run, '/runs/undo', 'Undo', 'asked for the undo of',
  'A worker undoes its effects, newest first. An effect whose tool has no undo stays.', {danger: true});

function actionsOn({run, task, steps, stepCount, requests}) {
  if (!task) return [];
  const isDead = task.state === 'DEAD';
  // While a denial holds, a replay would only meet it again.
  const isDenied = run.state === 'DENIED' && (requests.length === 0 ||
    requests.some(request => request.state === 'DENIED' && new Date(request.card.time) > new Date()));
  const mayHaveEffects = stepCount > steps.length || steps.some(step => step.kind === 'EFFECT' && ['SUCCEEDED', 'UNKNOWN', 'STARTED'].includes(step.outcome));
  return [
    isDead && !task.archived && !isDenied && replayAction(run),
    ['WAITING', 'RUNNING', 'NEEDS_APPROVAL'].includes(task.state) && cancelAction(run),
    ['DEAD', 'DONE', 'CANCELLED'].includes(task.state) && !task.archived && !task.undoneBy && mayHaveEffects && undoAction(run),
    isDead && discardAction(run),
  ];
}

// The search

const runPager = new Pager('runs');

// One request reads only so many runs, so a rare match can take several.
async function searchRuns(query) {
  let page = {runs: [], next: runPager.after};
  for (let asked = 0; asked === 0 || asked < SEARCHES_IN_A_ROW && page.next && page.runs.length === 0; asked++) {
    page = await get('/live-runs', {...query, from: page.next});
  }
  return page;
}

const runTable = runs => el('div.card.flush', table('.runs', ['Run', 'State', 'Task', 'Tenant', 'Started', 'Last error'], runs.map(run =>
  [runLink(run.id, run.scope), runBadge(run), run.task, run.scope, moment(run.startedAt),
    !['DONE', 'UNDONE'].includes(run.state) && run.lastError && el('span.faint.clamped', plainError(run.lastError))])));

const runsView = {
  open(query) {
    runPager.earlier = [];
    if (byId('search').elements.state.length === 1) {
      byId('search').elements.state.append(...Object.entries(RUN_STATES).map(([value, [, label]]) => make('option', {value}, label)));
    }
    [...byId('search').elements].filter(field => field.name).forEach(field => field.value = query[field.name] ?? '');
  },
  read: searchRuns,
  // A search can read thousands of records, so only the plain list follows the store closely.
  isCostly: query => Object.keys(query).length > 0 && !query.id,
  parts: ({runs, next}, query) => [
    runs.length > 0 ? part([runs, live.paused.tasks], () => runTable(runs))
      : note('div.card.empty', next ? 'No match so far. Next looks further back.'
        : Object.keys(query).length > 0 ? 'No durable run matches. An id, a task and a tenant must be given whole.'
          : 'There is no durable run. A task’s run is one, and so is one from openDurableRun.'),
    runPager.part(next),
  ],
};

// One run

const stepPager = new Pager('steps');

function decisionOf(request) {
  if (!request.by) return request.state !== 'PENDING' && el('div.faint', `Its request is ${words(request.state)}.`);
  // An edit holds its argument whole, of which most may be as it was.
  const asked = new Map(valuesOf(parseExactly(request.card.text)).map(value => [value.path, value]));
  const edits = request.edits && valuesOf(parseExactly(request.edits)).filter(value => asked.get(value.path)?.shown !== value.shown);
  const change = value => [shownValue(value), asked.has(value.path) && el('div.faint', 'was ', shownValue(asked.get(value.path)))];
  return el('div.decision', request.state === 'DENIED' ? 'Denied by ' : 'Approved by ', el('strong', request.by), ` at ${moment(request.at)}`,
    edits && ', with edits:', request.note && [': ', el('q.text', request.note)], edits && valueTable(edits.length > 0 ? edits : valuesOf(parseExactly(request.edits)), change));
}

function stepTable({steps, requests}) {
  const longest = Math.max(1, ...steps.map(step => step.millis));
  return el('div.card.flush', table('.steps', ['Time', 'Step', 'Outcome', 'Attempts', 'Tokens', 'Took'], steps.map(step => {
    const byPerson = step.outcome === 'FAILED' && own(STEP_CAUSES, step.cause);
    const [tone, label] = byPerson || STEP_OUTCOMES[step.outcome] || ['quiet', words(step.outcome)];
    const bar = el('span.bar');
    bar.style.width = `${60 * step.millis / longest}px`;
    return [moment(step.startedAt), [el('strong', step.name), ' ', el('span.faint', STEP_KINDS[step.kind] ?? words(step.kind))],
      [badge(tone, label), tone === 'bad' && step.cause && el('span.faint', ` ${step.cause}`),
        requests.filter(request => step.requests.includes(request.card.id)).map(decisionOf)],
      step.attempts > 0 && number(step.attempts), step.tokens > 0 && number(step.tokens), [lasting(step.millis), bar]];
  })));
}

function runSummary(detail) {
  const {run, task} = detail;
  const facts = {
    Task: run.task && link('runs', {task: run.task}, run.task),
    Tenant: run.scope && link('runs', {scope: run.scope}, run.scope),
    Started: moment(run.startedAt),
    'Next attempt': task?.dueAt && run.pausedDomains.length === 0 && moment(task.dueAt),
    'Waits for': run.state === 'WAITING' && run.pausedDomains.join(', '),
    Attempts: task && number(task.attempts),
    Tokens: detail.inputTokens + detail.outputTokens > 0 && `${number(detail.inputTokens)} in, ${number(detail.outputTokens)} out`,
    Cost: Number(detail.cost) > 0 && money(detail.cost),
    'Cancelled by': task?.cancelledBy,
    'Undo asked by': task?.undoneBy,
  };
  return el('article.card.summary',
    el('div.row', el('h2', run.id), runBadge(run), task?.archived && badge('quiet', 'archived'), actionButtons(...actionsOn(detail))),
    el('dl', Object.entries(facts).filter(([, value]) => value).map(([name, value]) => el('div', el('dt', name), el('dd', value)))),
    !['DONE', 'UNDONE'].includes(run.state) && run.lastError && el(run.state === 'DEAD' ? 'p.text.bad' : 'p.text', plainError(run.lastError)),
    task?.modelsGuess && el('p.text', el('strong', 'A model’s guess: '), `${task.modelsGuess.likelyCause}\n`, el('strong', 'Next step: '), task.modelsGuess.nextStep));
}

const section = (title, data, draw) => part([title, data], () => el('section', el('h2', title), draw()));

const runView = {
  tab: 'runs',
  open: () => stepPager.earlier = [],
  read: query => get('/live-run', {...query, from: stepPager.after}),
  parts(detail) {
    const {task, steps, requests, actions} = detail;
    const following = detail.firstStep + STEPS_A_PAGE;
    return [
      part([detail.run, task, detail.cost, detail.inputTokens, actionsOn(detail).map(Boolean), live.paused.tasks], () => runSummary(detail)),
      ...requests.filter(request => request.state === 'PENDING').map(({card}) => part(card, () => approvalCard(card))),
      section('Steps', [steps, requests], () => steps.length > 0 ? stepTable(detail)
        : el('div.card.empty', 'It has recorded no step. Only answers of models, their tool calls, effects, approved calls and steps are recorded.')),
      stepPager.part(following < detail.stepCount && following),
      actions.length > 0 && section('Who did what', actions, () => actionTable(actions, false)),
      task?.failures.length > 0 && section('Failed attempts', task.failures, () => el('div.card.flush',
        table('', ['Time', 'Attempt', 'Error'], task.failures.map(each => [moment(each.startedAt), number(each.attempt), el('span.text', plainError(each.error))])))),
      task?.payload && section('Payload', task.payload, () => el('div.card',
        /^[[{]/.test(task.payload) && task.payload.length > 2 ? argumentTable(task.payload) : el('pre', task.payload))),
      task?.output && section('Output', task.output, () => el('div.card', el('pre', task.output))),
    ];
  },
};
