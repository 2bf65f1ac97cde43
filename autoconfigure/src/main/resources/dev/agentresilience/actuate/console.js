'use strict';

const ENDPOINT = location.pathname.replace(/\/console\/?$/, '');
const POLL_MILLIS = 2000;
const PAGE_SIZE = 10;
const SVG_TAGS = new Set(['svg', 'g', 'rect', 'text', 'path', 'polyline', 'polygon', 'title']);
const INVISIBLE = /(?![\t\r\n])[\p{Cc}\p{Default_Ignorable_Code_Point}]/gu;
let live;

const byId = id => document.getElementById(id);
const number = value => value.toLocaleString('en', {maximumFractionDigits: 1});
const moment = instant => new Date(instant).toLocaleString();
const lasting = millis => millis < 1000 ? `${Math.round(millis)} ms` : `${number(millis / 1000)} s`;
const period = iso => iso.replace('PT', '').toLowerCase();
const own = (byName, name) => Object.hasOwn(byName, name) ? byName[name] : undefined;

// A character that hides text or turns it round could make a person approve what they did not read.
const spelledOut = text => text.replace(INVISIBLE, found =>
  found.split('').map(unit => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`).join(''));

// The only way that anything gets onto the page: strings become text nodes, never markup.
function make(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS('http://www.w3.org/2000/svg', tag)
    : document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
  element.append(...children.flat().filter(Boolean).map(child => typeof child === 'string' ? spelledOut(child) : child));
  return element;
}
const el = (selector, ...children) => make(selector, {}, ...children);

const part = (data, draw, inner) => ({data, draw, inner});

// A part is drawn again only when its data has changed, which keeps the focus, selections and open details.
function show(parent, parts) {
  const old = new Map([...parent.children].map(child => [child.fingerprint, child]));
  const wanted = parts.filter(Boolean).map(({data, draw, inner}) => {
    const fingerprint = JSON.stringify([data, live.writable]);
    const element = old.get(fingerprint) ?? Object.assign(draw(), {fingerprint});
    old.delete(fingerprint);
    if (inner) show(element, inner);
    return element;
  });
  [...parent.children].filter(child => !wanted.includes(child)).forEach(child => child.remove());
  wanted.forEach((element, index) => {
    if (parent.children[index] !== element) parent.insertBefore(element, parent.children[index] ?? null);
  });
}

const note = (selector, text) => part(text, () => el(selector, text));

// Requests

async function send(path, options, headers) {
  try {
    const response = await fetch(ENDPOINT + path, {
      ...options, headers: {Accept: 'application/json', ...headers},
      cache: 'no-store', redirect: 'manual', signal: AbortSignal.timeout(15000),
    });
    return {status: response.status, headers: response.headers, json: await response.json().catch(() => null)};
  } catch {
    return {};
  }
}

function refusal({status, json}) {
  if (status === undefined) return 'The application does not answer.';
  // The status of a redirect is 0, and a login page may also come as a 200.
  if ([0, 200, 401].includes(status)) return 'Your login has ended. Reload the page.';
  if (status === 400) return json?.message || 'The request was refused.';
  if (status === 403) return 'You are not allowed to do this, or your login has ended.';
  if (status === 503 && !json) return 'The store cannot be reached.';
  return `The server answered ${status}.`;
}

async function get(path, query) {
  const reply = await send(query ? `${path}?${new URLSearchParams(query)}` : path);
  if (reply.status !== 200 || !reply.json) throw new Error(refusal(reply));
  const csrf = reply.headers.get('Csrf-Header');
  return csrf ? {...reply.json, csrf: Object.fromEntries([csrf.split(' ')])} : reply.json;
}

async function post(path, body) {
  const sendWith = csrf => send(path, {method: 'POST', body: JSON.stringify(body)}, {'Content-Type': 'application/json', ...csrf});
  let reply = await sendWith(live.csrf);
  // Set up for single-page applications, Spring Security takes only its cookie's form of the token.
  const cookie = document.cookie.match(/(?:^|; )XSRF-TOKEN=([^;]+)/);
  if (reply.status === 403 && cookie) reply = await sendWith({'X-XSRF-TOKEN': decodeURIComponent(cookie[1])});
  if (reply.status === 204 || reply.status === 200 && reply.json) return;
  const unsure = reply.status === undefined || reply.status >= 500;
  throw new Error(refusal(reply) + (unsure ? ' Check whether it took effect before you try again.' : ''));
}

// Actions

// The dialog repeats what it is about, because a list can shift between a look and a click.
function action(label, {question, subject = '', consequence, path, body = {}, takesResult = false}) {
  if (!live.writable) return null;
  const button = el('button', label);
  button.onclick = () => {
    Object.entries({question, subject, consequence, refusal: ''})
      .forEach(([id, text]) => byId(id).textContent = spelledOut(text));
    byId('result').value = '';
    byId('result-field').hidden = !takesResult;
    byId('name-field').hidden = Boolean(live.user);
    byId('go').onclick = () => carryOut(path, body);
    byId('confirm').showModal();
  };
  return button;
}

// Until the answer is in, no other question may take the dialog, or the answer would seem to be its own.
function setBusy(busy) {
  byId('go').disabled = byId('cancel').disabled = document.querySelector('main').inert = busy;
}

async function carryOut(path, body) {
  const by = live.user ?? byId('name').value.trim();
  setBusy(true);
  try {
    if (!by) throw new Error('Give your name. It is recorded with the action.');
    await post(path, {...body, by, result: byId('result').value.trim() || undefined});
    setBusy(false);
    byId('confirm').close();
  } catch (refused) {
    setBusy(false);
    byId('refusal').textContent = refused.message;
    if (!byId('confirm').open) byId('confirm').showModal();
  }
  refreshProcess();
  refreshInbox();
}

function pauseSwitch(section, name, pause, consequence) {
  return pause
    ? action('Resume', {question: `Resume ${name}?`, consequence: 'It goes on in every process.', path: `/${section}/resume`, body: {name}})
    : action('Pause', {question: `Pause ${name}?`, consequence, path: `/${section}/pause`, body: {name}});
}

const pausedBadge = pause => pause && make('span.badge.warn', {title: moment(pause.since)}, `paused by ${pause.by}`);

// Inbox

const tenant = entry => entry.scope && `tenant ${entry.scope}`;

function card(badge, entry, when, actions, ...details) {
  const facts = [entry.runId && `run ${entry.runId}`, tenant(entry), `${when} ${moment(entry.time)}`].filter(Boolean).join(' · ');
  const subject = `${facts}\n${entry.text ?? ''}`;
  const buttons = Object.entries(actions).map(([label, what]) => action(label, {...what, subject}));
  return el('article.card',
    el('div.row', badge, el('h3', entry.name), el('span.faint', facts), el('span.actions', buttons)),
    el('pre', entry.text), details);
}

function approval(entry) {
  const path = `/approvals/${encodeURIComponent(entry.id)}`;
  return card(el('span.badge.warn', 'approval'), entry, 'until', {
    Approve: {question: `Approve ${entry.name}?`, path: `${path}/approve`, consequence: 'It may run once, with exactly these arguments.'},
    Deny: {question: `Deny ${entry.name}?`, path: `${path}/deny`, consequence: 'The call is rejected, and a task that waits for it ends.'},
  });
}

function outcome(entry) {
  const path = `/outcomes/${encodeURIComponent(entry.id)}`;
  return card(el('span.badge.bad', 'unknown outcome'), entry, 'since', {
    'Applied': {question: `Did ${entry.name} have its effect?`, path: `${path}/applied`, takesResult: true,
      consequence: 'Later calls get this result without running.'},
    'Not applied': {question: `Did ${entry.name} have no effect?`, path: `${path}/not-applied`,
      consequence: 'The next call runs it. Check with the other side first: a wrong answer repeats the effect.'},
  });
}

function deadLetter(entry) {
  const body = {id: entry.id, scope: entry.scope ?? ''};
  const more = el('details', el('summary', 'Payload, attempts and output'));
  more.ontoggle = async () => {
    if (!more.open) return;
    const text = await Promise.all([get('/runs', body), get('/actions', body)]).then(story).catch(failure => failure.message);
    more.querySelector('pre')?.remove();
    more.append(el('pre', text));
  };
  return card(el('span.badge.bad', 'dead letter'), entry, 'since', {
    Replay: {question: `Replay this run of ${entry.name}?`, path: '/dead-letters/replay', body,
      consequence: 'It gets all its attempts again. Recorded effects are not repeated, but everything else is.'},
    Discard: {question: `Discard this run of ${entry.name}?`, path: '/dead-letters/discard', body, consequence: 'It is removed for good.'},
  }, more);
}

function story([{runs: [run]}, {actions}]) {
  if (!run) return 'It has been discarded.';
  return [
    run.payload && `Payload: ${run.payload}`,
    ...run.failures.map(failure => `Attempt ${failure.attempt}, ${moment(failure.startedAt)}: ${failure.error}`),
    ...actions.filter(done => done.action === 'dead-letters/replay').map(done => `Replayed by ${done.by}, ${moment(done.since)}`),
    run.output && `Output:\n${run.output}`,
    run.modelsGuess && `A model's guess: ${run.modelsGuess.likelyCause}\nNext step: ${run.modelsGuess.nextStep}`,
  ].filter(Boolean).join('\n');
}

// Each list keeps the last entry of every page before the one that it shows.
const LISTS = [
  {name: 'approvals', path: '/live-approvals', draw: approval, earlier: []},
  {name: 'unknown outcomes', path: '/live-outcomes', draw: outcome, earlier: []},
  {name: 'dead letters', path: '/live-dead-letters', draw: deadLetter, earlier: []},
];

// It asks for one entry more than it shows, to learn whether another page follows.
async function readPage(list, earlier = list.earlier) {
  const after = earlier.at(-1);
  const {cards} = await get(list.path, {limit: PAGE_SIZE + 1, ...after && {afterId: after.id, afterScope: after.scope ?? '', afterSince: after.time}});
  return cards.length === 0 && after ? readPage(list, earlier.slice(0, -1)) : {list, earlier, cards};
}

function pager(list, earlier, last) {
  const turn = (label, to) => Object.assign(el('button', label), {
    disabled: !to,
    onclick: () => {
      list.earlier = to;
      refreshInbox();
    },
  });
  return make('nav.row.faint', {'aria-label': list.name}, `Page ${earlier.length + 1} of the ${list.name}`,
    el('span.actions', turn('Previous', earlier.length > 0 && earlier.slice(0, -1)), turn('Next', last && [...earlier, last])));
}

function showInbox(pages) {
  const parts = pages.flatMap(({list, earlier, cards}) => {
    list.earlier = earlier;
    const last = cards.length > PAGE_SIZE && cards[PAGE_SIZE - 1];
    return [...cards.slice(0, PAGE_SIZE).map(entry => part([list.name, entry], () => list.draw(entry))),
      (last || earlier.length > 0) && part([list.name, earlier, last], () => pager(list, earlier, last))];
  });
  show(byId('inbox'), parts.some(Boolean) ? parts : [note('div.card.faint', 'Nothing waits for a person.')]);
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

function gauges(now, before) {
  const series = read => [...before, now].map(read);
  const isOpen = state => state.breaker.includes('OPEN');
  const breaker = now.breaker.toLowerCase().replace('_', ' ');
  return el('div',
    gauge('breaker', el(isOpen(now) ? 'span.badge.bad' : 'span.badge.good', breaker), series(state => +isOpen(state)), 1,
      series(isOpen).includes(true) ? '.bad' : ''),
    gauge('retry budget', number(now.retryBudget), series(state => state.retryBudget), 0),
    gauge('free permits', number(now.permitsAvailable), series(state => state.permitsAvailable), 0),
    gauge('queue', number(now.queued + now.quota.queued), series(state => state.queued + state.quota.queued), 0),
    now.quota.limits.map((limit, index) =>
      gauge(`${limit.dimension}/${period(limit.period)}`, `${number(limit.used)} / ${number(limit.limit)}`,
        series(state => state.quota.limits[index].used), limit.limit)));
}

function domain([name, now]) {
  const [pause, before] = [own(live.paused.domains, name), own(live.history, name) ?? []];
  const cooling = now.quota.cooldown !== 'PT0S';
  return part(name, () => make('article.card', {'data-domain': name}), [
    part([pause, cooling], () => el('div.row', el('h3', name), pausedBadge(pause), cooling && el('span.badge.warn', 'cooling down'),
      el('span.actions', pauseSwitch('domains', name, pause,
        'Every process rejects its calls or falls back, and its tasks wait. Running attempts finish.')))),
    part([now, before], () => gauges(now, before)),
  ]);
}

function task(name) {
  const pause = own(live.paused.tasks, name);
  return part([name, pause], () => make('article.card.row', {'data-task': name}, el('h3', name), pausedBadge(pause),
    el('span.actions', pauseSwitch('tasks', name, pause, 'No process starts its runs, which wait. Running attempts finish.'))));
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
  return el('div.card', make('svg', size, edges, nodes));
}

// Runs

const legend = () => el('div.faint',
  ['success', 'failure', 'wait', 'fallback', 'reconcile'].flatMap(kind => [el(`span.key.is-${kind}`), kind]));

function timeline(run) {
  const end = Math.max(1, ...run.spans.map(span => span.startMillis + span.millis));
  // The steps that are left of a long run would otherwise crowd at its right edge.
  const start = run.omitted > 0 ? Math.min(...run.spans.map(span => span.startMillis)) : 0;
  const share = millis => `${99 * millis / Math.max(1, end - start)}%`;
  const bar = span => {
    const kind = span.kind !== 'attempt' ? span.kind : span.note === 'success' ? 'success' : 'failure';
    const element = make(`div.span.is-${kind}`, {title: `${span.kind}: ${span.note}, ${lasting(span.millis)}`});
    element.style.left = share(span.startMillis - start);
    element.style.width = share(span.millis);
    return element;
  };
  const rows = [...Map.groupBy(run.spans, span => `${span.call} ${span.tool}`).values()]
    .sort((first, second) => first[0].call - second[0].call)
    .map(spans => {
      const result = spans.find(span => span.kind === 'call')?.note ?? 'running';
      const tone = {success: 'good', replayed: 'good', fallback: 'warn', running: 'faint'}[result] ?? 'bad';
      return el('div.call', make('span', {title: spans[0].tool}, spans[0].tool), el(`span.${tone}`, result),
        el('div.track', spans.toReversed().map(bar)));
    });
  return el('article.card',
    el('div.row', el('h3', run.id), el('span.faint', [moment(run.startedAt), lasting(end), tenant(run),
      run.omitted > 0 && `${number(run.omitted)} earlier steps left out`].filter(Boolean).join(' · '))),
    rows);
}

// Refreshing

function showProcess(latest) {
  live = latest;
  showConnection(el('span.badge.good', 'live'), `${live.store} store`);
  byId('operator').textContent = [live.user, !live.writable && 'read-only'].filter(Boolean).join(' · ');
  show(byId('domains'), Object.entries(live.domains).map(domain));
  byId('tasks').parentElement.hidden = live.tasks.length === 0;
  show(byId('tasks'), live.tasks.map(task));
  show(byId('envelope'), [part(live.envelope, () => drawEnvelope(live.envelope))]);
  show(byId('runs'), live.runs.length === 0
    ? [note('div.card.faint', 'No run has made a call yet.')]
    : [part('legend', legend), ...live.runs.map(run => part(run, () => timeline(run)))]);
}

// A screen reader announces each change of the status, so an equal one is not put in.
function showConnection(badge, text) {
  const status = el('span', badge, el('span.faint', ` ${text}`));
  if (!status.isEqualNode(byId('connection').firstChild)) byId('connection').replaceChildren(status);
}

// Only the latest request is shown, so that a slow answer cannot bring back what an action has changed.
function refresher(read, onAnswer, onFailure) {
  let asked = 0;
  return async () => {
    const mine = ++asked;
    try {
      const answer = await read();
      if (mine === asked) onAnswer(answer);
    } catch (failure) {
      if (mine === asked) onFailure(failure.message);
    }
  };
}

const refreshProcess = refresher(() => get('/live'), showProcess,
  message => showConnection(el('span.badge.bad', 'out of date'), message));
const refreshInbox = refresher(() => Promise.all(LISTS.map(list => readPage(list))), showInbox,
  message => show(byId('inbox'), [note('div.card.bad', message)]));

async function poll(refresh, first = true) {
  if (first || !document.hidden) await refresh();
  setTimeout(poll, POLL_MILLIS, refresh, false);
}

// The inbox waits for the store, and must not hold up the rest. It needs to know whether to draw buttons.
async function start() {
  await poll(refreshProcess);
  poll(() => live && refreshInbox());
}

// An endpoint cannot set frame-ancestors, so in another page's frame there is nothing to click.
if (window.top === window.self) {
  byId('cancel').onclick = () => byId('confirm').close();
  byId('confirm').addEventListener('cancel', event => byId('cancel').disabled && event.preventDefault());
  byId('name').addEventListener('keydown', event => event.key === 'Enter' && !event.repeat && byId('go').click());
  byId('blocked').remove();
  start();
} else {
  document.body.textContent = 'Open the console in a window of its own.';
}
