'use strict';

// Text and elements, for all parts of the page.

const SVG_TAGS = new Set(['svg', 'g', 'rect', 'text', 'path', 'polyline', 'polygon', 'title']);
const INVISIBLE = /(?![\t\r\n])[\p{Cc}\p{Default_Ignorable_Code_Point}]/gu;

// What the process has last said of itself.
let live;

const byId = id => document.getElementById(id);
const own = (byName, name) => Object.hasOwn(byName, name) ? byName[name] : undefined;
const number = value => value.toLocaleString('en', {maximumFractionDigits: 1});
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? '' : 's'}`;
const words = constant => constant.toLowerCase().replaceAll('_', ' ');
const joined = (...facts) => facts.filter(Boolean).join(' · ');
const tenant = entry => entry.scope && `tenant ${entry.scope}`;
const lasting = millis => millis < 1000 ? `${Math.round(millis)} ms` : `${number(millis / 1000)} s`;

// The amount is text, which Intl formats without rounding it to a double first.
const money = amount =>
  new Intl.NumberFormat('en', {minimumFractionDigits: 2, maximumFractionDigits: Number(amount) < 1 ? 6 : 2}).format(amount);

function moment(instant) {
  const [then, now] = [new Date(instant), new Date()];
  const day = then.toDateString() === now.toDateString() ? {}
    : {month: 'short', day: 'numeric', year: then.getFullYear() === now.getFullYear() ? undefined : 'numeric'};
  return then.toLocaleString([], {...day, hour: '2-digit', minute: '2-digit', second: '2-digit', hourCycle: 'h23'});
}

// Our own exceptions say in words what has happened, and another's package says nothing.
const plainError = error => (error ?? '')
  .replace(/\bdev\.agentresilience\.[\w.$]+: /g, '')
  .replace(/(^|caused by )(?:[a-z]\w*\.)+(?=[A-Z])/g, '$1');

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
  element.append(...children.flat(2).filter(Boolean).map(child => typeof child === 'string' ? spelledOut(child) : child));
  return element;
}
const el = (selector, ...children) => make(selector, {}, ...children);
const badge = (tone, text) => el(`span.badge.${tone}`, text);
const button = (selector, label, onclick) => Object.assign(make(selector, {type: 'button'}, label), {onclick});
const link = (view, query, ...children) => make('a', {href: `#${view}?${queryOf(query)}`}, ...children);
const runLink = (id, scope) => link('run', {id, scope: scope || null}, id);

// A column with nothing in it is left out. On a phone each row becomes a card, whose cells carry their column's name.
function table(selector, columns, rows) {
  const used = [...columns.keys()].filter(column => rows.some(cells => cells[column]));
  return el(`table.list${selector}`,
    el('thead', el('tr', used.map(column => make('th', {scope: 'col'}, columns[column])))),
    el('tbody', rows.map(cells => el('tr', used.map(column => make('td', {'data-column': columns[column]}, cells[column]))))));
}

const part = (data, draw, inner) => ({data, draw, inner});
const note = (selector, text) => part([selector, text], () => el(selector, text));

// A part is drawn again only when its data has changed, which keeps the selection and the focus.
function show(parent, parts) {
  const focused = parent.contains(document.activeElement) ? document.activeElement : null;
  const controls = () => [...parent.querySelectorAll('a, button')];
  const place = controls().indexOf(focused);
  const old = new Map([...parent.children].map(child => [child.fingerprint, child]));
  const wanted = parts.filter(Boolean).map(({data, draw, inner}) => {
    const fingerprint = JSON.stringify([data, live?.writable]);
    const element = old.get(fingerprint) ?? Object.assign(draw(), {fingerprint});
    old.delete(fingerprint);
    if (inner) show(element, inner);
    return element;
  });
  [...parent.children].filter(child => !wanted.includes(child)).forEach(child => child.remove());
  wanted.forEach((element, index) => {
    if (parent.children[index] !== element) parent.insertBefore(element, parent.children[index] ?? null);
  });
  if (focused && document.activeElement === document.body) {
    const [all, isSame] = [controls(), each => each.textContent === focused.textContent];
    const heir = all.slice(Math.max(0, place)).find(isSame) ?? all.findLast(isSame) ?? all[place] ?? all.at(-1);
    (heir && !heir.disabled ? heir : parent.closest('[tabindex]'))?.focus({preventScroll: true});
  }
}

// The pages of one list. It keeps where each page before the shown one ended.
class Pager {
  earlier = [];

  constructor(name) {
    this.name = name;
  }

  get after() {
    return this.earlier.at(-1);
  }

  part(next) {
    const earlier = this.earlier;
    const turn = (label, to) => Object.assign(button('button', label, () => {
      this.earlier = to;
      refreshView();
    }), {disabled: !to});
    return (next || earlier.length > 0) && part([this.name, earlier, next], () =>
      make('nav.row.pager', {'aria-label': this.name}, el('span.faint', `Page ${earlier.length + 1} of the ${this.name}`),
        el('span.actions', turn('Previous', earlier.length > 0 && earlier.slice(0, -1)), turn('Next', next && [...earlier, next]))));
  }
}
