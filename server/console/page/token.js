// The server's token, which is kept only as long as the tab.

import { find } from "./dom.js";

const KEY = "ridgeline-token";
/** @type {Promise<void> | undefined} */
let asking;

/** @returns {string | null} */
export function token() {
  return sessionStorage.getItem(KEY);
}

/**
 * All the calls that are turned away wait on one form.
 * @returns {Promise<void>}
 */
export function signIn() {
  asking ??= new Promise((done) => {
    const [form, field] = [find("#sign-in", HTMLFormElement), find("#token", HTMLInputElement)];
    form.hidden = false;
    field.focus();
    form.onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem(KEY, field.value.trim().replace(/[^!-~]/g, "?"));
      form.reset();
      form.hidden = true;
      asking = undefined;
      done();
    };
  });
  return asking;
}
