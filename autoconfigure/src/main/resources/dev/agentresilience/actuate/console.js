// Chooses the view by the address, and keeps it fresh.

const POLL_MILLIS = 2000;
const COSTLY_POLL_MILLIS = 30000;

// A view may `open` with the address's query, `read` from the store, and turn what it has read into `parts`.
const VIEWS = {inbox: inboxView, runs: runsView, run: runView, domains: {}, spending: spendingView, activity: activityView};

function route() {
  const [, asked, query] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  const name = own(VIEWS, asked) ? asked : 'inbox';
  return {name, view: VIEWS[name], query: Object.fromEntries(new URLSearchParams(query))};
}

function showProcess(latest) {
  live = latest;
  const {name, query} = route();
  showConnection(badge('good', 'live'), `${live.store} store`);
  byId('operator').textContent = spelledOut(live.user ?? '');
  byId('read-only').hidden = live.writable || !['inbox', 'run', 'domains'].includes(name);
  showTroubles();
  if (name === 'domains') showDomains();
  if (name.startsWith('run')) showTimelines(name === 'run' ? {scope: null, ...query} : query);
}

// A screen reader announces each change of the status, so an equal one is not put in.
function showConnection(state, text) {
  const status = el('span', state, el('span.faint', ` ${text}`));
  if (!status.isEqualNode(byId('connection').firstChild)) byId('connection').replaceChildren(status);
}

const refreshProcess = refresher(() => get('/live'), showProcess, message => showConnection(badge('bad', 'out of date'), message));

let viewReadAt = 0;

// The store may be slow, and must not hold up the rest. A view needs to know whether to draw buttons.
const refreshView = refresher(async () => {
  const {view, query} = route();
  viewReadAt = Date.now();
  return live && view.read ? {view, query, answer: await view.read(query)} : null;
}, read => show(byId('view'), read ? read.view.parts(read.answer, read.query) : []),
message => show(byId('view'), [note('div.card.edge-bad', message)]));

const refreshAll = () => Promise.all([refreshProcess(), refreshView()]);

function openView() {
  const {name, view, query} = route();
  document.querySelectorAll('[data-views]').forEach(each => each.hidden = !each.dataset.views.split(' ').includes(name));
  document.querySelectorAll('#tabs a').forEach(tab => tab.ariaCurrent = tab.hash === `#${view.tab ?? name}` ? 'page' : null);
  show(byId('view'), view.read ? [note('div.card.empty', 'Reading the store…')] : []);
  view.open?.(query);
  if (live) showProcess(live);
  return refreshView();
}

function searchOnSubmit(form, view) {
  form.onsubmit = event => {
    event.preventDefault();
    const address = `#${view}?${new URLSearchParams([...new FormData(form)].filter(([, value]) => value))}`;
    if (location.hash === address) openView();
    else location.hash = address;
  };
}

async function poll(refresh) {
  await new Promise(wake => setTimeout(wake, POLL_MILLIS));
  if (!document.hidden) await refresh();
  poll(refresh);
}

async function start() {
  byId('blocked').remove();
  setUpDialog();
  searchOnSubmit(byId('search'), 'runs');
  searchOnSubmit(byId('spender'), 'spending');
  await refreshProcess();
  openView();
  addEventListener('hashchange', openView);
  poll(refreshProcess);
  poll(() => {
    const {view, query} = route();
    return view.isCostly?.(query) && Date.now() - viewReadAt < COSTLY_POLL_MILLIS || refreshView();
  });
}

// An endpoint cannot set frame-ancestors, so in another page's frame there is nothing to click.
if (window.top === window.self) {
  start();
} else {
  document.body.textContent = 'Open the console in a window of its own.';
}
