// The dialog that confirms an action, and the notice that says what has come of it.

// An action has a question, a consequence, a path and a body. `subject` draws what it is about, because a list can
// shift between a look and a click. `form` gives more fields, and reads them. `done` completes "ada ...", and `next`
// may give a step that has to follow.
function ask(action) {
  const form = action.form?.();
  byId('question').textContent = spelledOut(action.question);
  byId('consequence').textContent = action.consequence;
  byId('refusal').textContent = '';
  byId('subject').replaceChildren(el('div', action.subject?.(), form?.fields));
  byId('name-field').hidden = Boolean(live.user);
  byId('go').textContent = action.confirm ?? action.label;
  byId('go').className = action.danger ? 'danger' : 'primary';
  byId('go').onclick = () => carryOut(action, form);
  byId('confirm').showModal();
  // Never the button that confirms, so that a key which is held down decides nothing.
  (byId('subject').querySelector('textarea') ?? (live.user || byId('name').value ? byId('cancel') : byId('name'))).focus();
}

const actionButton = action => action && live.writable &&
  button(action.first ? 'button.primary' : 'button', action.label, () => ask(action));
const actionButtons = (...actions) => el('span.actions', actions.map(actionButton));

function textField(label, attributes) {
  const input = make('textarea', {rows: 3, ...attributes});
  return {input, field: el('label', label, input)};
}

// Until the answer is in, no other question may take the dialog, or the answer would seem to be its own.
function setBusy(busy) {
  byId('go').disabled = byId('cancel').disabled = document.querySelector('main').inert = busy;
}

async function carryOut(action, form) {
  const by = live.user ?? byId('name').value.trim();
  byId('refusal').textContent = '';
  setBusy(true);
  try {
    if (!by) throw new Error('Give your name. It is recorded with the action.');
    await post(action.path, {...action.body, ...form?.read(), by});
  } catch (refused) {
    setBusy(false);
    byId('refusal').textContent = spelledOut(refused.message);
    if (!byId('confirm').open) byId('confirm').showModal();
    byId('cancel').focus();
    return refreshAll();
  }
  const next = await action.next?.().catch(() => null);
  setBusy(false);
  byId('confirm').close();
  announce([el('strong', by), ` ${action.done} at ${moment(Date.now())}.`], action.about, next);
  return refreshAll();
}

// The button that was pressed is about to go, so the focus moves here and not to the top of the page.
function announce(what, about, next) {
  const dismiss = button('button', 'Dismiss', () => {
    byId('notice').replaceChildren();
    document.querySelector('main').focus();
  });
  byId('notice').replaceChildren(el('div.card.row.notice',
    el('span.grow', what, about?.runId && [' Run ', runLink(about.runId, about.scope), about.scope && `, ${tenant(about)}`, '.'],
      next && el('div', next.text)),
    el('span.actions', actionButton(next?.action), dismiss)));
  byId('notice').focus();
}

function setUpDialog() {
  byId('cancel').onclick = () => byId('confirm').close();
  byId('confirm').addEventListener('cancel', event => byId('cancel').disabled && event.preventDefault());
  byId('name').addEventListener('keydown', event => {
    if (event.key !== 'Enter' || event.repeat) return;
    event.preventDefault();
    byId('go').click();
  });
}
