// Requests to the endpoint.

const ENDPOINT = location.pathname.replace(/\/console\/?$/, '');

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
  if (status === 503) return json?.message || 'The store cannot be reached.';
  return `The server answered ${status}.`;
}

const queryOf = values => new URLSearchParams(Object.entries(values).filter(([, value]) => value != null));

async function get(path, query = {}) {
  const reply = await send(`${path}?${queryOf(query)}`);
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

// Only the latest request is shown, so that a slow answer cannot bring back what an action has changed.
// A request that has been overtaken ends when the latest does, so the page is fresh whenever one ends.
function refresher(read, onAnswer, onFailure) {
  let asked = 0;
  let latest;
  const refresh = async mine => {
    try {
      const answer = await read();
      if (mine === asked) onAnswer(answer);
    } catch (failure) {
      if (mine === asked) onFailure(failure.message);
    }
    if (mine !== asked) await latest;
  };
  return () => latest = refresh(++asked);
}
