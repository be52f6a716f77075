// localeCompare in the order of English, for the Latin alphabet; other scripts go by code point.
// Loaded on first use. A Go collator would add its tables and their set-up to every server.
"use strict";
(() => {
  const SIGNS = "\t\n\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
  /** @type {Record<string, string>} Letters that Unicode does not decompose. */
  const LETTERS = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d" };

  /** @param {string} char */
  const weight = (char) => (SIGNS.includes(char) ? String.fromCharCode(1 + SIGNS.indexOf(char)) : (LETTERS[char] ?? char));

  /** Equal lengths make digits compare as numbers. @param {string} digits */
  const measured = (digits) => "0" + String.fromCharCode(digits.length) + digits;

  /** @param {string} text @param {boolean} numeric @returns {string} What decides first: no accents and no case. */
  const letters = (text, numeric) => {
    const weighed = text.toLowerCase().replace(/[\u0300-\u036f]/g, "").replace(/[^a-z0-9]/g, weight);
    return numeric ? weighed.replace(/\d+/g, measured) : weighed;
  };

  /** @param {string} text */
  const accents = (text) => text.toLowerCase().replace(/[^\u0300-\u036f]/g, (char) => (char in LETTERS ? "1" : "0"));

  /** @param {string} text */
  const cases = (text) => text.replace(/[\u0300-\u036f]/g, "").replace(/[^]/g, (char) => (char === char.toLowerCase() ? "0" : "1"));

  /** @param {string} text @param {boolean} numeric */
  const plain = (text, numeric) => (numeric ? text.replace(/\d+/g, (digits) => digits.replace(/^0+(?=.)/, "")) : text).normalize("NFD");

  /** A sort compares each text many times. By whether digits are numbers. @type {Map<string, string>[]} */
  const known = [new Map(), new Map()];

  /** @param {string} text @param {boolean} numeric */
  const key = (text, numeric) => {
    const keys = known[+numeric];
    let found = keys.get(text);
    if (found === undefined) {
      if (keys.size >= 20000) keys.clear();
      found = letters(plain(text, numeric), numeric);
      if (text.length <= 200) keys.set(text, found);
    }
    return found;
  };

  /** @param {string} a @param {string} b */
  const order = (a, b) => (a < b ? -1 : a > b ? 1 : 0);

  /** @param {unknown} other @param {unknown} _locales @param {{numeric?: boolean, sensitivity?: string}} [options] */
  String.prototype.localeCompare = function (other, _locales, options) {
    const numeric = Boolean(options?.numeric);
    const first = order(key(String(this), numeric), key(String(other), numeric));
    if (first !== 0 || this === other) return first;
    const sensitivity = options?.sensitivity ?? "variant";
    const a = plain(String(this), numeric);
    const b = plain(String(other), numeric);
    const second = sensitivity === "accent" || sensitivity === "variant" ? order(accents(a), accents(b)) : 0;
    return second || (sensitivity === "case" || sensitivity === "variant" ? order(cases(a), cases(b)) : 0);
  };
})();
