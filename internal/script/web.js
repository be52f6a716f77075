// The web's globals that authors reach for and quickjs lacks. Loaded on first use.
"use strict";
(() => {
  /** @param {Uint8Array} bytes */
  const latin1 = (bytes) => {
    let text = "";
    for (let i = 0; i < bytes.length; i += 8192) text += String.fromCharCode(...bytes.subarray(i, i + 8192));
    return text;
  };

  /** @param {string} text */
  const octets = (text) => {
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) {
      const code = text.charCodeAt(i);
      if (code > 255) throw new RangeError("btoa takes Latin-1 only: use new TextEncoder().encode(text).toBase64()");
      bytes[i] = code;
    }
    return bytes;
  };

  /** @param {any} value @param {Map<object, object>} seen @returns {any} */
  const clone = (value, seen) => {
    if (typeof value === "function" || typeof value === "symbol") throw new TypeError(`a ${typeof value} cannot be cloned`);
    if (typeof value !== "object" || value === null) return value;
    if (seen.has(value)) return seen.get(value);
    /** @param {any} copy */
    const keep = (copy) => (seen.set(value, copy), copy);
    if (value instanceof Date || value instanceof RegExp) return keep(new value.constructor(value));
    if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) return keep(value.slice(0));
    if (value instanceof Error) return keep(Object.assign(new Error(value.message), { name: value.name }));
    if (value instanceof Map) {
      const copy = keep(new Map());
      for (const [key, item] of value) copy.set(clone(key, seen), clone(item, seen));
      return copy;
    }
    if (value instanceof Set) {
      const copy = keep(new Set());
      for (const item of value) copy.add(clone(item, seen));
      return copy;
    }
    const copy = keep(Array.isArray(value) ? Array.from({ length: value.length }) : {});
    for (const [key, item] of Object.entries(value)) {
      Object.defineProperty(copy, key, { value: clone(item, seen), configurable: true, enumerable: true, writable: true });
    }
    return copy;
  };

  const globals = {
    /** @param {string} text */
    atob: (text) => latin1(Uint8Array.fromBase64(String(text))),
    /** @param {string} text */
    btoa: (text) => octets(String(text)).toBase64(),
    /** @param {unknown} value */
    structuredClone: (value) => clone(value, new Map()),
    TextEncoder: class {
      encode(text = "") {
        return octets(unescape(encodeURIComponent(String(text).toWellFormed())));
      }
    },
    TextDecoder: class {
      constructor(label = "utf-8") {
        if (!/^utf-?8$/i.test(label)) throw new RangeError("TextDecoder reads UTF-8 only");
      }
      /** @param {ArrayBuffer | ArrayBufferView} data */
      decode(data = new ArrayBuffer(0)) {
        const bytes = ArrayBuffer.isView(data) ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength) : new Uint8Array(data);
        return decodeURIComponent(escape(latin1(bytes))).replace(/^\uFEFF/, "");
      }
    },
  };
  for (const [name, value] of Object.entries(globals)) {
    // A script may have put its own in place already.
    if (Object.getOwnPropertyDescriptor(globalThis, name)?.get) globalThis[name] = value;
  }
})();
