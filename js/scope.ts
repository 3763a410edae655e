/** The global object as Go sees it: the real one, but for `weftHost` and the names that Go's runtime writes or needs. */
export function privateScope(weftHost: object): object {
  const own: Record<PropertyKey, unknown> = {
    __proto__: null,
    weftHost,
    fs: null,
    process: null,
    path: null,
    Go: null,
  };
  return new Proxy(own, { get: (_, key) => (key in own ? own[key] : Reflect.get(globalThis, key)) });
}
