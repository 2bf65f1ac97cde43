'use strict';

const ENDPOINT = location.pathname.replace(/\/console\/?$/, '');
const POLL_MILLIS = 2000;
const SVG_TAGS = new Set(['svg', 'g', 'rect', 'text', 'path', 'polyline', 'polygon', 'title']);
const shown = new Map();
let live;

const byId = id => document.getElementById(id);
const number = value => value.toLocaleString('en', {maximumFractionDigits: 1});
const moment = instant => new Date(instant).toLocaleString();
const lasting = millis => millis < 1000 ? `${Math.round(millis)} ms` : `${number(millis / 1000)} s`;
const period = iso => iso.replace('PT', '').toLowerCase();

// The only way that anything gets onto the page: strings become text nodes, never markup.
function make(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS('http://www.w3.org/2000/svg', tag)
    : document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
  element.append(...children.flat().filter(child => child || child === 0));
  return element;
}
const el = (selector, ...children) => make(selector, {}, ...children);

// A part is drawn again only when its data has changed, which keeps selections and open details.
function show(id, data, draw) {
  const fingerprint = JSON.stringify([data, live.writable]);
  if (shown.get(id) !== fingerprint) {
    shown.set(id, fingerprint);
    byId(id).replaceChildren(...draw(data).filter(Boolean));
  }
}

async function request(path, body) {
  const headers = {Accept: 'application/json'};
  if (body) {
    headers['Content-Type'] = 'application/json';
    const cookie = document.cookie.match(/(?:^|; )XSRF-TOKEN=([^;]+)/);
    Object.assign(headers, live.csrf ?? (cookie && {'X-XSRF-TOKEN': decodeURIComponent(cookie[1])}));
  }
  const response = await fetch(ENDPOINT + path, {
    method: body ? 'POST' : 'GET', headers, body: body && JSON.stringify(body),
    cache: 'no-store', redirect: 'error', signal: AbortSignal.timeout(15000),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(refusal(response.status, text));
  // An amount that a person approves must not be rounded on its way to the page.
  return text && JSON.parse(text, (key, value, context) =>
    typeof value === 'number' && context && Number(context.source).toString() !== context.source
      && context.source.length > 15 ? context.source : value);
}

function refusal(status, text) {
  if (status === 400) return JSON.parse(text).message || 'The request was refused.';
  if (status === 503) return 'The store cannot be reached. Check whether it took effect before you try again.';
  return `The server answered ${status}.`;
}

// Actions

function action(label, question, consequence, path, body = {}, takesResult = false) {
  if (!live.writable) return null;
  const button = el('button', label);
  button.onclick = () => {
    byId('question').textContent = question;
    byId('consequence').textContent = consequence;
    byId('refusal').textContent = byId('result').value = '';
    byId('result-field').hidden = !takesResult;
    byId('name-field').hidden = Boolean(live.user);
    byId('go').onclick = () => carryOut(path, body);
    byId('confirm').showModal();
  };
  return button;
}

async function carryOut(path, body) {
  const by = live.user ?? byId('name').value.trim();
  byId('go').disabled = true;
  try {
    if (!by) throw new Error('Give your name. It is recorded with the action.');
    await request(path, {...body, by, result: byId('result').value.trim() || undefined});
    byId('confirm').close();
    await refresh();
  } catch (refused) {
    byId('refusal').textContent = refused.message;
  } finally {
    byId('go').disabled = false;
  }
}

function pauseSwitch(section, name, pause, consequence) {
  return pause
    ? action('Resume', `Resume ${name}?`, 'It goes on in every process.', `/${section}/resume`, {name})
    : action('Pause', `Pause ${name}?`, consequence, `/${section}/pause`, {name});
}

const pausedBadge = pause => pause && make('span.badge.warn', {title: moment(pause.since)}, `paused by ${pause.by}`);

// Inbox

function item(badge, title, facts, actions, ...details) {
  return el('article.card',
    el('div.row', badge, el('h3', title), el('span.faint', facts.filter(Boolean).join(' · ')), el('span.actions', actions)),
    details);
}

const tenant = entry => entry.scope && `tenant ${entry.scope}`;

function approval(entry) {
  const path = `/approvals/${encodeURIComponent(entry.id)}`;
  const values = JSON.stringify(entry.arguments);
  return item(el('span.badge.warn', 'approval'), entry.tool,
    [entry.runId && `run ${entry.runId}`, tenant(entry), `until ${moment(entry.expiresAt)}`],
    [action('Approve', `Approve ${entry.tool}?`, 'It may run once, with exactly these arguments.', `${path}/approve`),
      action('Deny', `Deny ${entry.tool}?`, 'The call is rejected, and a task that waits for it ends.', `${path}/deny`)],
    el('pre', values));
}

function outcome(entry) {
  const path = `/outcomes/${encodeURIComponent(entry.id)}`;
  return item(el('span.badge.bad', 'unknown outcome'), entry.tool, [tenant(entry), `since ${moment(entry.since)}`],
    [action('Applied', `Did ${entry.tool} have its effect?`, 'Later calls get this result without running.', `${path}/applied`, {}, true),
      action('Not applied', `Did ${entry.tool} have no effect?`,
        'The next call runs it. Check with the other side first: a wrong answer repeats the effect.', `${path}/not-applied`)],
    el('pre', `key ${entry.key}`));
}

function deadLetter(entry) {
  const more = el('details', el('summary', 'Payload, attempts and output'));
  more.addEventListener('toggle', async () => {
    const whole = await request(`/runs?id=${encodeURIComponent(entry.id)}`).then(page => history(page.runs[0])).catch(String);
    more.append(el('pre', whole));
  }, {once: true});
  return item(el('span.badge.bad', 'dead letter'), entry.task, [`run ${entry.id}`, `since ${moment(entry.since)}`],
    [action('Replay', `Replay ${entry.id}?`, 'It gets all its attempts again. Recorded effects are not repeated.', '/dead-letters/replay', {id: entry.id}),
      action('Discard', `Discard ${entry.id}?`, 'It is removed for good.', '/dead-letters/discard', {id: entry.id})],
    el('pre', entry.lastError), more);
}

function history(run) {
  return [
    run.payload && `Payload: ${run.payload}`,
    ...run.failures.map(failure => `Attempt ${failure.attempt}, ${moment(failure.startedAt)}: ${failure.error}`),
    run.output && `Output:\n${run.output}`,
    run.modelsGuess && `A model's guess: ${run.modelsGuess.likelyCause}\nNext step: ${run.modelsGuess.nextStep}`,
  ].filter(Boolean).join('\n');
}

function drawInbox(lists) {
  if (lists.some(list => !list)) return [el('p.card.bad', 'The store cannot be reached.')];
  const [approvals, outcomes, deadLetters] = lists;
  const items = [...approvals.map(approval), ...outcomes.map(outcome), ...deadLetters.map(deadLetter)];
  return [...items,
    items.length === 0 && el('div.card.faint', 'Nothing waits for a person.'),
    lists.some(list => list.length >= 100) && el('div.faint', 'The oldest 100 of each kind are shown.')];
}

// Domains and tasks

function gauge(label, text, values, ceiling, tone = '') {
  const [width, height] = [100, 22];
  const top = Math.max(1, ceiling, ...values);
  const x = index => width - (values.length - 1 - index) * width / live.samplesKept;
  const points = values.map((value, index) => `${x(index)},${height - 1 - value / top * (height - 2)}`).join(' ');
  return el('div.gauge', el('span.faint', label), el('span', text),
    make(`svg.chart${tone}`, {viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': `${label} over time`},
      make('polygon', {points: `${x(0)},${height} ${points} ${width},${height}`}), make('polyline', {points})));
}

function drawDomains([domains, histories, pauses]) {
  return Object.entries(domains).map(([name, now]) => {
    const series = read => [...histories[name] ?? [], now].map(read);
    const isOpen = state => state.breaker.includes('OPEN');
    const breaker = now.breaker.toLowerCase().replace('_', ' ');
    return make('article.card', {'data-domain': name},
      el('div.row', el('h3', name), pausedBadge(pauses[name]),
        now.quota.cooldown !== 'PT0S' && el('span.badge.warn', 'cooling down'),
        el('span.actions', pauseSwitch('domains', name, pauses[name],
          'Every process rejects its calls or falls back, and its tasks wait. Running attempts finish.'))),
      gauge('breaker', el(isOpen(now) ? 'span.badge.bad' : 'span.badge.good', breaker), series(state => +isOpen(state)), 1,
        series(isOpen).includes(true) ? '.bad' : ''),
      gauge('retry budget', number(now.retryBudget), series(state => state.retryBudget), 0),
      gauge('free permits', number(now.permitsAvailable), series(state => state.permitsAvailable), 0),
      gauge('queue', number(now.queued + now.quota.queued), series(state => state.queued + state.quota.queued), 0),
      now.quota.limits.map((limit, index) =>
        gauge(`${limit.dimension}/${period(limit.period)}`, `${number(limit.used)} / ${number(limit.limit)}`,
          series(state => state.quota.limits[index].used), limit.limit)));
  });
}

function drawTasks([tasks, pauses]) {
  byId('tasks').parentElement.hidden = tasks.length === 0;
  return tasks.map(name => make('article.card.row', {'data-task': name}, el('h3', name), pausedBadge(pauses[name]),
    el('span.actions', pauseSwitch('tasks', name, pauses[name], 'No process starts its runs, which wait. Running attempts finish.'))));
}

// Envelope

function drawEnvelope(entries) {
  const [width, height, gapX, gapY] = [264, 66, 40, 10];
  const nameOf = entry => entry.domain;
  const callers = name => entries.filter(entry => entry.calls.includes(name));
  const depths = new Map();
  const depth = name => {
    if (!depths.has(name)) depths.set(name, Math.max(-1, ...callers(name).map(nameOf).map(depth)) + 1);
    return depths.get(name);
  };
  const connected = entry => entry.calls.length > 0 || callers(entry.domain).length > 0;
  const filled = [0, 0, 0, 0];
  const places = new Map();
  const place = (entry, column) => {
    filled[column] = (filled[column] ?? 0) + 1;
    places.set(entry.domain, {x: 1 + column * (width + gapX), y: 1 + (filled[column] - 1) * (height + gapY)});
  };
  entries.filter(connected).forEach(entry => place(entry, depth(entry.domain)));
  entries.filter(entry => !connected(entry)).forEach(entry => place(entry, filled.indexOf(Math.min(...filled))));

  const edges = entries.flatMap(entry => entry.calls.filter(callee => places.has(callee)).map(callee => {
    const [from, to] = [places.get(entry.domain), places.get(callee)];
    const [x, y, endY] = [from.x + width, from.y + height / 2, to.y + height / 2];
    return make('path.edge', {d: `M${x},${y} C${x + 24},${y} ${to.x - 24},${endY} ${to.x},${endY} l-6,-4 m6,4 l-6,4`});
  }));
  const cut = text => text.length > 40 ? `${text.slice(0, 39)}…` : text;
  const nodes = entries.map(entry => {
    const {x, y} = places.get(entry.domain);
    const layers = entry.layers.map(layer => `${layer.name} ${layer.attempts}`).join(' × ');
    return make(entry.worstCase === 'UNKNOWN' ? 'g.node.unknown' : 'g.node', {transform: `translate(${x},${y})`},
      el('title', `${entry.domain}: ${layers}\nTools: ${entry.tools.join(', ')}`),
      make('rect', {width, height, rx: 6}),
      make('text.name', {x: 10, y: 20}, cut(entry.domain)),
      make('text', {x: 10, y: 38}, cut(layers)),
      make('text.counts', {x: 10, y: 55}, `worst ${entry.worstCase} · in outage ${entry.inOutage}`));
  });
  const size = {width: filled.length * (width + gapX) - gapX + 2, height: Math.max(1, ...filled) * (height + gapY) - gapY + 2};
  return [el('div.card', make('svg', size, edges, nodes))];
}

// Runs

function drawRuns(runs) {
  if (runs.length === 0) return [el('div.card.faint', 'No run has made a call yet.')];
  const legend = el('div.faint', ['success', 'failure', 'wait', 'fallback', 'reconcile'].flatMap(kind => [el(`span.key.is-${kind}`), kind]));
  return [legend, ...runs.map(run => {
    const end = Math.max(1, ...run.spans.map(span => span.startMillis + span.millis));
    const bar = span => {
      const kind = span.kind !== 'attempt' ? span.kind : span.note === 'success' ? 'success' : 'failure';
      const element = make(`div.span.is-${kind}`, {title: `${span.kind}: ${span.note}, ${lasting(span.millis)}`});
      element.style.left = `${99 * span.startMillis / end}%`;
      element.style.width = `${99 * span.millis / end}%`;
      return element;
    };
    const rows = [...Map.groupBy(run.spans, span => `${span.call} ${span.tool}`).values()]
      .sort((first, second) => first[0].call - second[0].call)
      .map(spans => {
        const result = spans.find(span => span.kind === 'call')?.note ?? 'running';
        const tone = {success: 'good', replayed: 'good', fallback: 'warn', running: 'faint'}[result] ?? 'bad';
        return el('div.call', el('span', spans[0].tool), el(`span.${tone}`, result), el('div.track', spans.toReversed().map(bar)));
      });
    return el('article.card',
      el('div.row', el('h3', run.id), el('span.faint', [moment(run.startedAt), lasting(end), tenant(run),
        run.omitted > 0 && `${number(run.omitted)} earlier steps left out`].filter(Boolean).join(' · '))),
      rows);
  })];
}

async function refresh() {
  try {
    const [overview, latest] = await Promise.all([request(''), request('/live')]);
    live = latest;
    byId('connection').replaceChildren(el('span.badge.good', 'live'), el('span.faint', ` ${overview.store} store`));
    byId('operator').textContent = [live.user, !live.writable && 'read-only'].filter(Boolean).join(' · ');
    show('inbox', [overview.pendingApprovals, overview.unknownOutcomes, overview.deadLetters], drawInbox);
    show('domains', [overview.domains, live.history, overview.paused.domains], drawDomains);
    show('tasks', [live.tasks, overview.paused.tasks], drawTasks);
    show('envelope', overview.envelope, drawEnvelope);
    show('runs', live.runs, drawRuns);
  } catch (failure) {
    byId('connection').replaceChildren(el('span.badge.bad', 'out of date'), el('span.faint', ` ${failure.message}`));
  }
}

async function poll() {
  if (!live || !document.hidden) await refresh();
  setTimeout(poll, POLL_MILLIS);
}

// An endpoint cannot set frame-ancestors, so in another page's frame there is nothing to click.
if (window.top === window.self) {
  byId('cancel').onclick = () => byId('confirm').close();
  poll();
} else {
  document.body.textContent = 'Open the console in a window of its own.';
}
