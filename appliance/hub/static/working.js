// Reloads a page once the long work that it waits for has ended.

const LONGEST_WAIT_MS = 10000;

async function check(wait) {
  const page = await fetch(location.href).then((answer) => answer.text(), () => null);
  if (page !== null && !page.includes(" data-working>")) location.reload();
  else setTimeout(check, wait, Math.min(wait * 1.2, LONGEST_WAIT_MS));
}

check(500);
