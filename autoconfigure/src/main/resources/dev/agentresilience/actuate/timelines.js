// The last runs of this process, durable or not, with each attempt and wait.

const CALL_TONES = {success: 'good', replayed: 'good', fallback: 'warn', 'needs approval': 'warn', paused: 'warn', denied: 'quiet', running: 'busy'};

const legend = () => el('div.faint',
  ['success', 'failure', 'wait', 'fallback', 'reconcile'].map(kind => el('span.legend', el(`span.key.is-${kind}`), kind)));

// In words, because a phone and a keyboard cannot point at a bar.
function detoursOf(spans) {
  const told = spans.filter(span => span.kind === 'wait' ? span.millis >= 100 : span.kind !== 'call' && span.note !== 'success');
  return joined(...[...Map.groupBy(told, span => `${span.kind} ${span.note}`).values()].map(same => same[0].kind === 'wait'
    ? `waited ${lasting(same.reduce((sum, span) => sum + span.millis, 0))} (${same[0].note})`
    : `${same[0].note}${same.length > 1 ? ` × ${same.length}` : ''}`));
}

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
      const [result, detours] = [spans.find(span => span.kind === 'call')?.note ?? 'running', detoursOf(spans)];
      return el('div.call', el('span', spans[0].tool), el(`span.${own(CALL_TONES, result) ?? 'bad'}`, result),
        el('div.track', spans.toReversed().map(bar)), detours && el('span.faint.detours', detours));
    });
  return el('article.card',
    el('div.row', el('h3', run.id), el('span.faint', joined(moment(run.startedAt), lasting(end), tenant(run),
      run.omitted > 0 && `${number(run.omitted)} earlier steps left out`))),
    rows);
}

function showTimelines(query) {
  const runs = live.runs.filter(run => (!query.id || run.id === query.id) && (query.scope === undefined || (run.scope ?? null) === query.scope));
  byId('recent').hidden = runs.length === 0 || Boolean(query.task || query.state);
  show(byId('timelines'), [part('legend', legend), ...runs.map(run => part(run, () => timeline(run)))]);
}
