// Domains, tasks and the envelope, which need no store.

const period = iso => iso.replace('PT', '').toLowerCase();
const isOpen = state => state.breaker.includes('OPEN');
const samplesOf = name => own(live.history, name) ?? [];

// The counts start with the process, which is younger than the chart until that is full.
const countsAtStart = before => before.length < live.samplesKept ? {attempts: 0, failures: 0} : before[0];

// A domain whose last call failed long ago may be well again.
const isFailing = (name, now) => now.failing && now.failures > countsAtStart(samplesOf(name)).failures || now.scopes?.mostAreOpen;

function pauseAction(section, name, pause, consequence) {
  return pause
    ? {label: 'Resume', question: `Resume ${name}?`, consequence: 'It goes on in every process.', path: `/${section}/resume`, body: {name}, done: `resumed ${name}`}
    : {label: 'Pause', question: `Pause ${name}?`, consequence, path: `/${section}/pause`, body: {name}, done: `paused ${name}`};
}

const pausedLine = pause => pause && el('p.warn', `Paused by ${pause.by} at ${moment(pause.since)}`);
const failureText = ({tool, cause, at}) => `${cause} in ${tool} at ${moment(at)}`;

function gauge(label, text, values, ceiling, tone = '') {
  const [width, height] = [80, 22];
  const top = Math.max(1, ceiling, ...values);
  const x = index => width - (values.length - 1 - index) * width / live.samplesKept;
  const points = values.map((value, index) => `${x(index)},${height - 1 - value / top * (height - 2)}`).join(' ');
  return el('div.gauge', el('span.faint', label), el('span', text),
    make(`svg.chart${tone}`, {viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': `${label} over time`},
      make('polygon', {points: `${x(0)},${height} ${points} ${width},${height}`}), make('polyline', {points})));
}

function gauges(now, before) {
  const series = read => [...before, now].map(read);
  const start = countsAtStart(before);
  const counted = (label, name, tone) => gauge(label, number(now[name] - start[name]),
    series((state, index) => state[name] - (before[index - 1] ?? start)[name]), 1, tone);
  return el('div',
    counted('calls', 'attempts'),
    counted('failures', 'failures', now.failures > start.failures ? '.bad' : ''),
    gauge('retry budget', number(now.retryBudget), series(state => state.retryBudget), 0),
    gauge('free permits', number(now.permitsAvailable), series(state => state.permitsAvailable), 0),
    gauge('queue', number(now.queued + now.quota.queued), series(state => state.queued + state.quota.queued), 0),
    now.quota.limits.map((limit, index) =>
      gauge(`${limit.dimension}/${period(limit.period)}`, `${number(limit.used)} / ${number(limit.limit)}`,
        series(state => state.quota.limits[index]?.used ?? 0), limit.limit)),
    now.scopes?.openBreakers > 0 && el('p.warn', `Own breaker open for ${count(now.scopes.openBreakers, 'tenant')}: ${now.scopes.openFor.join(', ')}`),
    now.lastFailure && el(now.failing ? 'p.bad' : 'p.faint', `Last failure: ${failureText(now.lastFailure)}`));
}

function healthOf(name, now, pause) {
  if (pause) return ['warn', 'paused'];
  if (isOpen(now)) return ['bad', `breaker ${words(now.breaker)}`];
  if (now.quota.cooldown !== 'PT0S') return ['warn', 'cooling down'];
  if (isFailing(name, now)) return ['bad', 'failing'];
  return now.failing ? ['warn', 'last call failed'] : now.attempts > 0 ? ['good', 'answering'] : ['quiet', 'no calls yet'];
}

function domain([name, now]) {
  const [pause, before] = [own(live.paused.domains, name), samplesOf(name)];
  const health = healthOf(name, now, pause);
  return part(name, () => make('article.card', {'data-domain': name}), [
    part([pause, health], () => el('div', el('div.row', el('h3', name), badge(...health), actionButtons(pauseAction('domains', name, pause,
      'Every process rejects its calls or falls back, and its tasks wait. Running attempts finish.'))), pausedLine(pause))),
    part([now, before], () => gauges(now, before)),
  ]);
}

function task(name) {
  const pause = own(live.paused.tasks, name);
  return part([name, pause], () => make('article.card', {'data-task': name},
    el('div.row', el('h3', link('runs', {task: name}, name)),
      actionButtons(pauseAction('tasks', name, pause, 'No process starts its runs, which wait. Running attempts finish.'))),
    pausedLine(pause)));
}

function drawEnvelope(entries) {
  const [width, height, gapX, gapY] = [250, 66, 32, 10];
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
  const cut = text => text.length > 36 ? `${text.slice(0, 35)}…` : text;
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

function showDomains() {
  show(byId('domains'), Object.entries(live.domains).map(domain));
  byId('tasks').parentElement.hidden = live.tasks.length === 0;
  show(byId('tasks'), live.tasks.map(task));
  show(byId('envelope'), [part(live.envelope, () => drawEnvelope(live.envelope))]);
}

// Above the inbox and on the tab, so that nobody has to look for a failure.
function showTroubles() {
  const troubled = Object.entries(live.domains).filter(([name, now]) => isOpen(now) || isFailing(name, now));
  byId('trouble-count').textContent = troubled.length || '';
  show(byId('troubles'), troubled.slice(0, 3).map(([name, now]) => part(name, () => el('p'), [
    part(name, () => link('domains', {}, name)),
    note('span', ` ${isOpen(now) ? 'has an open breaker' : 'is failing'}${now.lastFailure ? `: ${failureText(now.lastFailure)}` : ''}`),
  ])));
}
