// What every script here shares. They are joined into one module, since a page on disk may not import another.

const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const copyOf = (template) => $(template).content.firstElementChild.cloneNode(true);
const press = (button, on) => button.setAttribute("aria-pressed", on);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const percent = (fraction) => `${100 * fraction}%`;
const sleep = (ms) => new Promise((resume) => setTimeout(resume, ms));

const data = JSON.parse($("#data").textContent);
/** What can be played, by number: the stems, or a remix that was written in their place. */
const sounds = data.remix ? [data.remix] : data.stems;

function unpack(base64) {
  const characters = atob(base64);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes;
}

/** One notice for each `cause`, which goes when there is no `text`. */
function notify(cause, text) {
  const notice = $(`#trouble .${cause}`) ?? $("#trouble").appendChild(make("p", { className: `notice ${cause}` }));
  if (notice.textContent !== text) Object.assign(notice, { textContent: text ?? "", hidden: !text });
}

/** Scroll a list, and not the page, to one of its rows. */
function reveal(list, row) {
  list.scrollTop = clamp(list.scrollTop, row.offsetTop + row.offsetHeight - list.clientHeight, row.offsetTop);
}

/** Offer a new row's name to be typed over. */
function rename(row) {
  $(".name", row).focus();
  $(".name", row).select();
}
