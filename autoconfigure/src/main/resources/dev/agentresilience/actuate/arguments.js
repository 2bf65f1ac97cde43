// A call's arguments as a table, with a row for each value.

const STRING_OR_LITERAL = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*|true|false|null/g;
const TEXT = 't';
const LITERAL = 'l';

// Each name and value becomes a string whose first letter says which it was. So no number is rounded, no name is
// special to JavaScript, and the names keep their order.
const parseExactly = json => JSON.parse(json.replace(STRING_OR_LITERAL,
  token => token.startsWith('"') ? `"${TEXT}${token.slice(1)}` : `"${LITERAL}${token}"`));

function writeExactly(value) {
  if (typeof value === 'string') return value.startsWith(TEXT) ? JSON.stringify(value.slice(1)) : value.slice(1);
  return Array.isArray(value) ? `[${value.map(writeExactly)}]`
    : `{${Object.entries(value).map(([name, each]) => `${writeExactly(name)}:${writeExactly(each)}`)}}`;
}

// `argument` is the name of the argument that the value is a part of.
function valuesOf(parent, path = '', argument = null) {
  return Object.entries(parent).flatMap(([key, value]) => {
    const name = key.slice(1);
    const here = Array.isArray(parent) ? `${path}[${key}]`
      : /^[\p{L}\d_$ -]+$/u.test(name) ? `${path}${path && '.'}${name}` : `${path}[${JSON.stringify(name)}]`;
    if (typeof value !== 'string' && Object.keys(value).length > 0) return valuesOf(value, here, argument ?? key);
    const isText = typeof value === 'string' && value.startsWith(TEXT);
    return {path: here, argument: argument ?? key, parent, key, isText, shown: isText ? value.slice(1) : writeExactly(value)};
  });
}

const shownValue = ({isText, shown}) => !isText ? el('code', shown) : shown ? el('span.text', shown) : el('em.faint', 'empty text');

const valueTable = (values, draw) => values.length === 0 ? el('p.faint', 'It has no arguments.')
  : el('div.scrolls', el('table.arguments', el('tbody', values.map(value =>
    el('tr', make('th', {scope: 'row'}, value.path), el('td', draw(value)))))));

const argumentTable = json => valueTable(valuesOf(parseExactly(json)), shownValue);

// An argument of which any value has changed is sent whole, and no other is sent.
function argumentForm(json) {
  const all = parseExactly(json);
  const values = valuesOf(all);
  const fields = valueTable(values, value => {
    const rows = Math.min(6, value.shown.split('\n').length + Math.floor(value.shown.length / 60));
    value.input = Object.assign(make(value.isText ? 'textarea' : 'textarea.code', {rows, 'aria-label': value.path}), {value: value.shown});
    // As the field gives it back, since that changes the ends of lines.
    value.initial = value.input.value;
    const was = el('div.faint', 'was ', shownValue(value));
    value.input.oninput = () => was.hidden = value.input.value === value.initial && spelledOut(value.shown) === value.shown;
    value.input.oninput();
    return [value.input, was];
  });
  const typed = ({path, isText, input}) => {
    if (isText) return TEXT + input.value;
    try {
      JSON.parse(input.value);
    } catch {
      throw new Error(`${path} takes a number, true, false, null or other JSON. Put a text in double quotes.`);
    }
    return LITERAL + input.value.trim();
  };
  const read = () => {
    const edits = parseExactly(json);
    const changed = valuesOf(edits).filter((value, index) => {
      const isChanged = values[index].input.value !== values[index].initial;
      if (isChanged) value.parent[value.key] = typed(values[index]);
      return isChanged;
    });
    return {edits: writeExactly(Object.fromEntries(changed.map(({argument}) => [argument, edits[argument]])))};
  };
  return {fields, read};
}
