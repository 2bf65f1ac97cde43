// What the application and its tenants have spent.

function shareBar(share, tone) {
  const filled = el(`div.${tone}`);
  filled.style.width = `${Math.min(100, 100 * share)}%`;
  return el('div.meter', filled);
}

function periodCard(title, {total, limit, tenants}) {
  const used = limit && Number(total) / Number(limit);
  return el('article.card',
    el('h3', title),
    el('p', el('span.figure', money(total)), limit && el('span.faint', ` of ${money(limit)}`)),
    limit && shareBar(used, used >= 1 ? 'bad' : used >= 0.8 ? 'warn' : 'busy'),
    tenants.length > 0 && el('table.spenders',
      el('thead', el('tr', ['Tenant', 'Share', 'Spent'].map(name => make('th', {scope: 'col'}, name)))),
      el('tbody', tenants.map(({scope, spent}) => el('tr',
        el('td', scope ? link('runs', {scope}, scope) : el('em.faint', 'no tenant')),
        el('td', shareBar(Number(spent) / Number(total) || 0, 'busy')), el('td', money(spent)))))));
}

const spendingView = {
  open: query => byId('spender').elements.scope.value = query.scope ?? '',
  read: query => get('/live-spending', query),
  isCostly: () => true,
  parts: ({zone, today, thisMonth}) => Number(thisMonth.total) === 0
    ? [note('div.card.empty', 'Nothing has been spent this month. A model is counted once it has a price under agent.resilience.prices.')]
    : [part([today, thisMonth], () => el('div.tiles.wide', periodCard('Today', today), periodCard('This month', thisMonth))),
      note('p.faint', `For all processes, in the currency of the prices. Days begin in ${zone}. The 20 tenants that spend most are listed.`)],
};
